"""Recipes, which select the components and the fusion. This module imports no ML library."""

from dataclasses import dataclass

from classifier.components.registry import COMPONENTS, find_component_spec, get_component_spec
from classifier.errors import TrainingError

DEFAULT_RECIPE = "standard"
STANDARD_COMPONENTS = ("image", "text", "neighbours")
DAUPHINEE_COMPONENTS = (
    "alexnet",
    "vgg16",
    *(f"bow-{size}k" for size in (1, 10, 20, 50, 100, 150, 200, 300)),
)


@dataclass(frozen=True)
class Recipe:
    """A named list of components, and the fusion that combines them."""

    name: str
    components: tuple[str, ...]
    use_paper_fusion: bool = False
    """Only for reproducing a paper: the standard fusion is more accurate."""

    @property
    def uses_label_embeddings(self) -> bool:
        return any(get_component_spec(name).is_zero_shot for name in self.components)


RECIPES = {
    recipe.name: recipe
    for recipe in [
        Recipe("standard", STANDARD_COMPONENTS),
        Recipe("multimodal", ("vgg16", "bow-200k"), use_paper_fusion=True),
        Recipe("everything", (*DAUPHINEE_COMPONENTS, *STANDARD_COMPONENTS)),
        Recipe("tiny", ("squeezenet",), use_paper_fusion=True),
    ]
}


def find_recipe(name: str) -> Recipe:
    """Resolve a recipe name, or recipes and components joined with `+`, such as `standard+vgg16`.

    A combination uses the standard fusion. Raises `TrainingError` for an unknown name.
    """
    terms = list(dict.fromkeys(term.strip() for term in name.casefold().split("+")))
    normalized_name = "+".join(terms)
    if normalized_name in RECIPES:
        return RECIPES[normalized_name]
    components = [component for term in terms for component in _expand_term(term)]
    return Recipe(normalized_name, tuple(dict.fromkeys(components)))


def is_quick(recipe: str) -> bool:
    """Return whether every component of `recipe` trains in seconds."""
    return all(get_component_spec(name).is_quick for name in find_recipe(recipe).components)


def supports_image_only_prediction(recipe: str) -> bool:
    """Return whether `recipe` can predict from a page's embedding, before OCR."""
    components = find_recipe(recipe).components
    return any(get_component_spec(name).supports_image_only for name in components)


def _expand_term(term: str) -> tuple[str, ...]:
    """Return the components that one recipe name or component name stands for."""
    if term in RECIPES:
        return RECIPES[term].components
    if find_component_spec(term):
        return (term,)
    raise TrainingError(
        f"There is no recipe “{term[:50]}”. Choose from: {', '.join(RECIPES)}. Or join components "
        f"with +: {', '.join(COMPONENTS)}, and bow-1k up to bow-300k."
    )
