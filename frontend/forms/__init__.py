"""Django forms that validate the pages' POST data."""
