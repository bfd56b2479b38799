"""Reads scanned pages and classifies documents. A plain library: no Django, no database."""
