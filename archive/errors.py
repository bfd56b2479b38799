"""Exceptions whose messages are shown to the user."""


class InvalidRequestError(Exception):
    """A request cannot be fulfilled. The message states the cause and the remedy."""


class ConflictError(InvalidRequestError):
    """A concurrent change has invalidated the request."""
