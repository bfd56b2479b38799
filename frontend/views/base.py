"""Access-control decorators and request parsing that all views share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.forms import Form
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.permissions import SAFE_METHODS

from archive.accounts import permissions
from archive.errors import InvalidRequestError
from archive.models import Collection, User
from archive.models.accounts import Role
from archive.search.filters import DocumentQuery

ROLE_META_KEY = "pigeonhole.role"
View = Callable[..., HttpResponseBase]


def require_collection_role(
    read_role: Role, write_role: Role | None = None
) -> Callable[[View], View]:
    """Return a decorator that checks the member's role, and resolves the URL's `collection_id`.

    Safe methods require `read_role`. The others require `write_role`, which defaults to it. The
    view receives the collection, from which all its queries must start.
    """

    def decorate_view(view: View) -> View:
        @wraps(view)
        def call_view(request: HttpRequest, collection_id: UUID, **kwargs: Any) -> HttpResponseBase:
            required_role = read_role if request.method in SAFE_METHODS else write_role or read_role
            collection, role = permissions.authorize_collection_access(
                get_request_user(request), collection_id, required_role
            )
            request.META[ROLE_META_KEY] = role
            return view(request, collection, **kwargs)

        return call_view

    return decorate_view


require_membership = require_collection_role(Role.READER, Role.ARCHIVIST)


def require_staff(view: View) -> View:
    """Restrict `view` to the installation's administrators."""

    @wraps(view)
    def call_view(request: HttpRequest) -> HttpResponseBase:
        if not get_request_user(request).is_staff:
            raise PermissionDenied
        return view(request)

    return call_view


def get_request_user(request: HttpRequest) -> User:
    """Return the user of a request that `SignInMiddleware` has authenticated."""
    return cast(User, request.user)


def get_request_role(request: HttpRequest) -> Role:
    """Return the user's role in the request's collection, or `READER` outside a collection."""
    return Role(request.META.get(ROLE_META_KEY, Role.READER))


def get_permission_context(request: HttpRequest) -> dict[str, bool]:
    """Return the flags with which templates hide the controls that the user's role may not use."""
    role = get_request_role(request)
    return {
        "can_review": role >= Role.REVIEWER,
        "can_edit": role >= Role.ARCHIVIST,
        "can_administer": role >= Role.ADMINISTRATOR,
    }


@contextmanager
def flash_request_errors(request: HttpRequest) -> Iterator[None]:
    """Suppress an `InvalidRequestError`, and show its message on the next rendered page."""
    try:
        yield
    except InvalidRequestError as error:
        messages.error(request, str(error))


def parse_form[FormT: Form](request: HttpRequest, form_class: type[FormT]) -> FormT:
    """Return the validated form of the request's POST data, which is empty for a GET request.

    Raise `BadRequest` if it is invalid, so use this only for forms that no typed input can make
    invalid.
    """
    form = form_class(request.POST, request.FILES)
    if not form.is_valid():
        raise BadRequest(f"{form_class.__name__} has invalid fields: {', '.join(form.errors)}.")
    return form


def get_queried_object[ModelT: Model](
    request: HttpRequest, parameter: str, queryset: QuerySet[ModelT]
) -> ModelT | None:
    """Return the object whose UUID is in the query `parameter`, or None if that is empty.

    Raise `Http404` if the UUID is malformed or not in `queryset`.
    """
    if not (uuid := request.GET.get(parameter)):
        return None
    try:
        return get_object_or_404(queryset, uuid=uuid)
    except ValidationError as error:
        raise Http404 from error


def paginate_rows(request: HttpRequest, rows: Any, page_size: int) -> Page[Any]:
    """Return the page of `rows` that the query parameter `page` selects."""
    return Paginator(rows, page_size).get_page(request.GET.get("page"))


def parse_document_query(request: HttpRequest, collection: Collection) -> DocumentQuery:
    """Parse the document filters in the query string, or raise `BadRequest`."""
    try:
        return DocumentQuery(collection, request.GET)
    except serializers.ValidationError as error:
        raise BadRequest from error
