"""Decodes scan files into pages, and derives each page's words, embedding and previews."""
