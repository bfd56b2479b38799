"""Views for signing in, and for a user's own password and API token."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext as _

from archive.accounts import throttling, users
from archive.errors import InvalidRequestError
from frontend.forms.accounts import ApiTokenForm, FirstAccountForm, LoginAttemptForm
from frontend.views.base import flash_request_errors, get_request_user, parse_form


class SignInView(LoginView):
    """Django's login view, throttled by username and client IP address."""

    template_name = "frontend/sign_in.html"
    redirect_authenticated_user = True

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            throttling.record_login_attempt(**self._identify_attempt())
        except InvalidRequestError as error:
            messages.error(request, str(error))
            context = self.get_context_data(form=AuthenticationForm())
            return self.render_to_response(context, status=429)
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        throttling.clear_login_attempts(**self._identify_attempt())
        return super().form_valid(form)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(has_accounts=not users.get_first_account_token(), **context)

    def _identify_attempt(self) -> dict[str, str]:
        ip_address = self.request.META["REMOTE_ADDR"]
        if settings.BEHIND_PROXY:
            # The proxy appends the last entry. The client can forge any earlier one.
            forwarded_for = self.request.headers.get("X-Forwarded-For", ip_address)
            ip_address = forwarded_for.split(",")[-1].strip()
        username = parse_form(self.request, LoginAttemptForm).cleaned_data["username"]
        return {"username": username, "address": ip_address}


class ChoosePasswordView(PasswordResetConfirmView):
    """Sets a password through a single-use link, and signs the user in."""

    template_name = "frontend/choose_password.html"
    token_generator = users.password_link_tokens
    post_reset_login = True
    success_url = reverse_lazy("collections")


@login_not_required
def create_first_account(request: HttpRequest, token: str) -> HttpResponse:
    """Show the form for the first account if `token` is valid, and create the account on POST."""
    if not users.is_first_account_token(token):
        return redirect("sign-in")
    form = FirstAccountForm(request.POST or None)
    if form.is_valid():
        with flash_request_errors(request):
            user = users.create_first_account(
                token=token,
                username=form.cleaned_data["username"],
                password=form.cleaned_data["password1"],
            )
            login(request, user)
        return redirect("collections")
    return render(request, "frontend/first_account.html", {"form": form})


def edit_account(request: HttpRequest) -> HttpResponse:
    """Show the user's account page, and change the password on POST."""
    form = PasswordChangeForm(get_request_user(request), request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is changed."))
        return redirect("account")
    return _render_account(request, form)


def change_api_token(request: HttpRequest) -> HttpResponse:
    """Revoke the user's API token and, if requested, create a new one and show it once."""
    if request.method != "POST":
        return redirect("account")
    user = get_request_user(request)
    should_renew = parse_form(request, ApiTokenForm).cleaned_data["renew"]
    users.revoke_api_token(user=user)
    new_token = users.create_api_token(user=user) if should_renew else ""
    return _render_account(request, PasswordChangeForm(user), new_token)


def _render_account(
    request: HttpRequest, form: PasswordChangeForm, new_token: str = ""
) -> HttpResponse:
    form.fields["old_password"].widget.attrs.pop("autofocus")
    token = users.get_api_token(get_request_user(request))
    context = {"form": form, "new_token": new_token, "token": token}
    return render(request, "frontend/account.html", context)
