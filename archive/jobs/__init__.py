"""The transactional outbox between the database and Celery."""
