"""Ingestion of scans from directories, uploads, ZIP files and BagIt bags."""
