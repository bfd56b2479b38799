"""Formats estimated durations for display."""

from datetime import timedelta

from babel.dates import format_timedelta
from django.utils.translation import get_language, to_locale


def format_duration(seconds: float) -> str:
    """Round `seconds` to a positive multiple of 5 and format it in the active locale."""
    rounded = timedelta(seconds=max(5, round(seconds / 5) * 5))
    return format_timedelta(rounded, threshold=1.6, locale=to_locale(get_language() or "en"))
