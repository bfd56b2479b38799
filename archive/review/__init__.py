"""Decisions, document types, audits and label imports."""
