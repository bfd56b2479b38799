"""User accounts, their password links and their API tokens."""

from uuid import uuid4

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _
from rest_framework.authtoken.models import Token

from archive.errors import InvalidRequestError
from archive.models import User


class PasswordLinkTokenGenerator(PasswordResetTokenGenerator):
    """Accepts only the latest link of an active account."""

    def check_token(self, user: User | None, token: str | None) -> bool:
        """Return whether `token` is valid and `user` is not locked."""
        return bool(user and user.is_active and super().check_token(user, token))

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        return f"{super()._make_hash_value(user, timestamp)}{user.password_link_nonce or ''}"


password_link_tokens = PasswordLinkTokenGenerator()


def get_first_account_token() -> str | None:
    """Return the secret in the link that `start` prints, or None once a staff user exists."""
    if User.objects.filter(is_staff=True).exists():
        return None
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]


def is_first_account_token(token: str) -> bool:
    """Return whether `token` may still create the first account, comparing in constant time."""
    expected = get_first_account_token()
    return expected is not None and constant_time_compare(token, expected)


@transaction.atomic
def create_first_account(*, token: str, username: str, password: str) -> User:
    """Create the installation's first administrator, if `token` is still valid."""
    if not is_first_account_token(token):
        raise InvalidRequestError(_("This link has been used already. Sign in instead."))
    return User.objects.create_superuser(username, password=password)


def find_account(username: str) -> User | None:
    """Return the account called `username`, preferring an exact match to a case-insensitive one."""
    name = User.normalize_username(username.strip())
    exact_match = User.objects.filter(username=name).first()
    return exact_match or User.objects.filter(username__iexact=name).first()


def create_account(*, username: str) -> User:
    """Create an account without a password. `create_password_path` lets its owner set one."""
    user = User(username=User.normalize_username(username.strip()))
    user.set_unusable_password()
    if find_account(username):
        raise InvalidRequestError(_("There is an account of that name already."))
    try:
        user.full_clean()
    except ValidationError as error:
        raise InvalidRequestError(" ".join(error.messages)) from error
    user.save()
    return user


def create_password_path(user: User) -> str:
    """Issue a password link, which invalidates all earlier ones, and return its path."""
    user.password_link_nonce = uuid4()
    active_account = User.objects.filter(pk=user.pk, is_active=True)
    if not active_account.update(password_link_nonce=user.password_link_nonce):
        raise InvalidRequestError(
            _("The account “{name}” is locked. Unlock it first.").format(name=user)
        )
    encoded_id = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("choose-password", args=[encoded_id, password_link_tokens.make_token(user)])


def set_rights(*, user: User, by: User, **rights: bool) -> None:
    """Set `is_active`, `is_staff` or both on an account other than that of `by`.

    Accounts are locked and never deleted, because decisions refer to them.
    """
    if user == by:
        raise InvalidRequestError(_("Another administrator must change your own rights."))
    account_row = User.objects.filter(pk=user.pk)
    if "is_active" in rights:
        # Unlocking must not revive a link that was issued before the lock.
        account_row.exclude(is_active=rights["is_active"]).update(password_link_nonce=uuid4())
    account_row.update(**rights)


def get_api_token(user: User) -> Token | None:
    """Return the API token of `user`, or None if none has been issued."""
    return Token.objects.filter(user=user).first()


def create_api_token(*, user: User) -> str:
    """Return the key of the API token of `user`, issuing a token if there is none."""
    token, _is_new = Token.objects.get_or_create(user=user)
    return token.key


def revoke_api_token(*, user: User) -> None:
    """Delete the API token of `user`, if there is one."""
    Token.objects.filter(user=user).delete()
