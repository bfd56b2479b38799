"""The Django app: models, feature packages, workers, REST API and management commands."""
