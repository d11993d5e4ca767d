"""The queue of items that the model is unsure of."""
