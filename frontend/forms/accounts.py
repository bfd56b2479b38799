"""Forms for accounts, API tokens and the members of a collection."""

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm
from django.utils.translation import gettext_lazy as _

from archive.models import User
from archive.models.accounts import Role
from frontend.forms.fields import RawTextField, UsernameField


class FirstAccountForm(BaseUserCreationForm[User]):
    """Creates the installation's first administrator."""

    class Meta:
        model = User
        fields = ("username",)
        help_texts = {"username": _("Letters and digits, without spaces.")}  # noqa: RUF012


class LoginAttemptForm(forms.Form):
    """Reads the username for throttling, which runs before the password is checked."""

    username = RawTextField()

    def clean_username(self) -> str:
        """Truncate and normalize the username, so that its spellings share one limit."""
        return str(User.normalize_username(self.cleaned_data["username"][:200]))


class ApiTokenForm(forms.Form):
    """Revokes the user's API token and, with `renew`, creates another."""

    renew = forms.BooleanField(required=False)


class UserChangeForm(forms.Form):
    """`change` names an action on an account. `on` is the new value if it names a flag."""

    username = UsernameField()
    change = RawTextField()
    on = forms.BooleanField(required=False)


class AddMemberForm(forms.Form):
    """Adds a member to a collection."""

    username = UsernameField()
    role = forms.TypedChoiceField(choices=Role.choices, coerce=lambda value: Role(int(value)))


class ChangeMemberForm(forms.Form):
    """One control of a member's row: `remove`, else `role`, else `may_see_restricted`."""

    username = UsernameField()
    remove = forms.BooleanField(required=False)
    role = forms.TypedChoiceField(
        choices=Role.choices,
        coerce=lambda value: Role(int(value)),
        required=False,
        empty_value=None,
    )
    may_see_restricted = forms.BooleanField(required=False)
