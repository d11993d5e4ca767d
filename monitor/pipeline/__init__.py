"""The path of a message through a worker."""
