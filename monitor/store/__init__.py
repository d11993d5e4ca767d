"""The SQL record."""
