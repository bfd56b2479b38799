"""Collections, and the metadata, boundaries and restrictions of documents."""
