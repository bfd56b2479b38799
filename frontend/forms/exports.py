"""The form that requests an export."""

from django import forms

from frontend.forms.fields import RawTextField


class ExportForm(forms.Form):
    """The format and its options, named as the parameters of `lifecycle.request_export`."""

    format = RawTextField()
    base_url = RawTextField()
    ead_id = RawTextField()
    archivesspace_version = RawTextField()
