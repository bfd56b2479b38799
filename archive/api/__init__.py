"""The REST API: one module for each resource, which validates input and calls a service.

The OpenAPI schema is public, and is generated from this package:

- The docstring of a viewset, an action, a serializer or a serializer's `get_FIELD` method is
  published as its description, and subclasses inherit it. Internal notes are therefore comments.
  An action that has `description=` publishes that text instead of its docstring.
- `component_name` is a serializer's public name. Subclasses inherit it, so each sets its own.
- `named_action` gives an action its public path and URL name.
"""
