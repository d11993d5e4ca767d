"""Where news comes from, and how a message becomes an article."""
