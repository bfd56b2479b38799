"""The Celery application, configured by the `CELERY_*` settings: `celery -A archive` finds it."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "archive.settings")
# Django's system checks would import every view into each worker.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
app = Celery("pigeonhole", include=["archive.workers.tasks", "archive.workers.hooks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
