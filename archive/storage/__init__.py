"""Stored originals and page images."""
