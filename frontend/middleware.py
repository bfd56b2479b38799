"""Middleware that requires authentication and disables caching by default."""

from contextlib import suppress

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.middleware.csrf import get_token
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from archive.middleware import View

ACCOUNT_HEADER = "X-Pigeonhole-Account"


class SignInMiddleware(LoginRequiredMiddleware):
    """Requires authentication for every view that is not marked `login_not_required`."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """Return 401 if a script's request is from a page that was rendered for another session.

        The page then keeps its input and asks for a sign-in (`session.js`). This runs before the
        CSRF check, whose error page would replace the form if the cookie is missing.
        """
        page_account = request.headers.get(ACCOUNT_HEADER)
        if not page_account:
            return None
        # The view raises a database outage again, and `OutageMiddleware` handles it there.
        with suppress(DatabaseError):
            account = str(request.user.pk or "")
            if not account and _is_navigation(request):
                return None
            lacks_csrf_cookie = request.method != "GET" and "CSRF_COOKIE" not in request.META
            if account != page_account or lacks_csrf_cookie:
                get_token(request)
                return HttpResponse(status=401, headers={ACCOUNT_HEADER: account})
        return None

    def handle_no_permission(  # type: ignore[override]
        self, request: HttpRequest, view_func: View
    ) -> HttpResponseBase:
        """Redirect to the sign-in page, with a full page load if htmx sent the request."""
        if request.path == reverse("sign-out"):
            return redirect("sign-in")
        if htmx := HtmxDetails(request):
            next_url = (
                request.get_full_path() if _is_navigation(request) else htmx.current_url_abs_path
            )
            # A plain redirect would swap the sign-in page into a polled fragment.
            return HttpResponseClientRedirect(redirect_to_login(next_url or "/").url)
        return super().handle_no_permission(request, view_func)


def _is_navigation(request: HttpRequest) -> bool:
    return request.method == "GET" and HtmxDetails(request).boosted


def disable_caching_by_default(get_response: View) -> View:
    """Mark every response as uncacheable, unless its view set `Cache-Control`."""

    def handle_request(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Cache-Control", "private, no-store")
        return response

    return handle_request
