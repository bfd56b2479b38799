"""Forms for reviewing, checking, importing and undoing labels."""

from django import forms
from django.utils.translation import gettext_lazy as _

from archive.review.label_import.parser import DEFAULT_ENCODING
from frontend.forms.fields import RawTextField, UploadField, UuidListField

ENCODING_LABELS = {
    "utf-8": "UTF-8",
    "utf-16": _("UTF-16 (Excel's “Unicode text”)"),
    "windows-1252": _("Windows-1252 (western European)"),
    "windows-1250": _("Windows-1250 (central European)"),
    "windows-1251": _("Windows-1251 (Cyrillic)"),
    "windows-1253": _("Windows-1253 (Greek)"),
    "windows-1254": _("Windows-1254 (Turkish)"),
    "windows-1255": _("Windows-1255 (Hebrew)"),
    "windows-1256": _("Windows-1256 (Arabic)"),
    "windows-1257": _("Windows-1257 (Baltic)"),
    "mac-roman": "Mac OS Roman",
    "cp932": _("Shift JIS (Japanese)"),
    "gb18030": _("GB 18030 (simplified Chinese)"),
    "cp950": _("Big5 (traditional Chinese)"),
    "cp949": _("Windows-949 (Korean)"),
}


class ReviewCardsForm(forms.Form):
    """`held` lists the documents that the browser has, and `document` those it requests."""

    held = UuidListField()
    document = UuidListField()


class LabelCheckForm(forms.Form):
    """Confirms `document` as `type`, or reverts the decision `undo`.

    `seen` is the decision that was in force when the page was rendered.
    """

    document = forms.UUIDField(required=False)
    type = forms.UUIDField(required=False)
    seen = UuidListField()
    undo = forms.UUIDField(required=False)


class ClusterLabelForm(forms.Form):
    """Confirms the checked documents of a cluster as the type `name`."""

    document = UuidListField()
    name = RawTextField()


class LabelImportForm(forms.Form):
    """Previews `file` or, with the action id `apply`, applies the preview that has `digest`."""

    file = UploadField()
    encoding = RawTextField(default=DEFAULT_ENCODING)
    apply = forms.UUIDField(required=False)
    digest = RawTextField()


class UndoActionForm(forms.Form):
    """Reverts the bulk change `action`. `new_type` is the type that it created, if any."""

    action = forms.UUIDField(required=False)
    new_type = forms.UUIDField(required=False)
