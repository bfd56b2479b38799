"""Validates training options for the web interface, the API and the commands."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from archive.errors import InvalidRequestError


class TrainingOptionsForm(forms.Form):
    """The fields of `classifier.options.Options` that a user sets for one training run."""

    epochs = forms.IntegerField(
        label=_("Epochs for each network"), min_value=1, max_value=10_000, required=False
    )
    minutes = forms.FloatField(
        label=_("Most minutes for each network"), min_value=0.01, required=False
    )
    frozen_blocks = forms.IntegerField(
        label=_("VGG16 blocks to leave as they are"), min_value=0, max_value=5, required=False
    )
    quarter_turns = forms.BooleanField(label=_("Also train on turned pages"), required=False)
    salt_and_pepper = forms.BooleanField(label=_("Also train on speckled pages"), required=False)
    random_weights = forms.BooleanField(
        label=_("Start SqueezeNet from random weights, not ImageNet's"), required=False
    )


def clean_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the validated `options`, with a value for every field of `TrainingOptionsForm`.

    Raises `InvalidRequestError` for the first unknown or invalid option.
    """
    if unknown_names := set(options) - set(TrainingOptionsForm.base_fields):
        raise InvalidRequestError(
            _("There is no training option “{name}”.").format(name=min(unknown_names))
        )
    form = TrainingOptionsForm(options)
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise InvalidRequestError(f"{form.fields[name].label}: {errors[0]}")
    return form.cleaned_data
