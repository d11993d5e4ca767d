"""Which events wake someone, and how they reach them."""
