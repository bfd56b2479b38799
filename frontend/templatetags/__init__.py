"""Template tags and filters, which the settings load as built-ins."""
