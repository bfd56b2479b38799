"""Exports of a collection. Every format is streamed, so memory use does not grow with its size."""
