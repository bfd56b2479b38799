"""Forms for training and importing model versions."""

from django import forms
from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from frontend.forms.fields import RawTextField, TextListField, UploadField


class RecipeForm(forms.Form):
    """Selects a named `recipe` or, if that is empty, a custom list of components."""

    recipe = RawTextField(default=None)
    component = TextListField()

    def get_recipe(self) -> str:
        """Return the recipe's name, or raise `InvalidRequestError` if nothing is selected."""
        recipe: str = self.cleaned_data["recipe"] or "+".join(self.cleaned_data["component"])
        if not recipe:
            raise InvalidRequestError(_("Tick at least one component."))
        return recipe


class ModelImportForm(forms.Form):
    """Uploads a model file."""

    file = UploadField()
