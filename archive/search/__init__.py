"""Document queries: filters, full-text search, similarity search and counts."""
