"""Imports document types from a label sheet: parse, match, plan, then apply."""
