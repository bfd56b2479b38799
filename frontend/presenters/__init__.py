"""Functions that arrange data for templates."""
