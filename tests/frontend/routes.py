"""Enumerates the URL configuration, for tests that request every route."""

from django.urls import URLResolver, get_resolver

PUBLIC_URL_NAMES = {"sign-in", "translations", "health", "choose-password"}


def iterate_routes(resolver=None, namespace="", parent_parameters=()):
    """Yield the name and the parameter names of each route that requires authentication."""
    for entry in (resolver or get_resolver()).url_patterns:
        parameters = (*parent_parameters, *entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            prefix = f"{entry.namespace}:" if entry.namespace else ""
            yield from iterate_routes(entry, prefix, parameters)
        elif entry.name not in PUBLIC_URL_NAMES:
            yield namespace + entry.name, parameters
