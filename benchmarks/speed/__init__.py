"""The speed benchmark, a module for each of its parts."""
