"""Decoders of scan files."""
