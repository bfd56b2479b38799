"""Handling of rescans: new content under a path that the batch already has."""
