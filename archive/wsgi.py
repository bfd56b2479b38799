"""The WSGI entry point."""

import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "archive.settings")
application = get_wsgi_application()

# Import every view, then exempt those objects from garbage collection, which would stall requests.
get_resolver().reverse_dict  # noqa: B018
gc.freeze()
