"""Rate-limits login attempts by username and by IP address, over a sliding window."""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from archive.models import LoginAttempt
from archive.names import normalize_name

WINDOW = timedelta(minutes=15)
MAX_ATTEMPTS_PER_PAIR = 5
# High enough that a third party cannot lock a user out with a few attempts.
MAX_ATTEMPTS_PER_USERNAME_OR_ADDRESS = 50
MAX_USERNAME_LENGTH = 150
MAX_ADDRESS_LENGTH = 50


def record_login_attempt(*, username: str, address: str) -> None:
    """Count an attempt from the IP `address`, or raise `InvalidRequestError` if over the limit.

    Call this before checking the password, so that concurrent attempts cannot exceed the limit.
    """
    username = normalize_name(username)[:MAX_USERNAME_LENGTH]
    address = address[:MAX_ADDRESS_LENGTH]
    LoginAttempt.objects.filter(created__lt=timezone.now() - WINDOW).delete()
    attempt = LoginAttempt.objects.create(username=username, address=address)
    by_username = LoginAttempt.objects.filter(username=username)
    by_address = LoginAttempt.objects.filter(address=address)
    if (
        max(by_username.count(), by_address.count()) > MAX_ATTEMPTS_PER_USERNAME_OR_ADDRESS
        or (by_username & by_address).count() > MAX_ATTEMPTS_PER_PAIR
    ):
        attempt.delete()
        raise InvalidRequestError(
            _("Too many attempts have failed. Try again in a quarter of an hour.")
        )


def clear_login_attempts(*, username: str, address: str) -> None:
    """Delete the attempts of `username` from the IP `address`, after a successful login."""
    LoginAttempt.objects.filter(
        username=normalize_name(username), address=address[:MAX_ADDRESS_LENGTH]
    ).delete()
