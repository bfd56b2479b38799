"""Views, with one module for each feature. They validate input and call `archive`'s services."""
