"""The ways of training a model and of judging pages with it, behind the interface in base.py.

A recipe is a module of this package that defines `RECIPE`. It is imported only when it is asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sitesift.errors import SitesiftError

if TYPE_CHECKING:
    from sitesift.models.recipes.base import Recipe

RECIPES = ("default", "itsa", "medal", "tri-training", "co-training")


def recipe_named(name: str) -> Recipe:
    """The starter is a model of the default recipe that has been taught nothing yet."""
    name = "default" if name == "starter" else name
    if name not in RECIPES:
        raise SitesiftError(f"there is no recipe {name!r}: the recipes are {', '.join(RECIPES)}")
    recipe: Recipe = import_module(f"{__name__}.{name.replace('-', '_')}").RECIPE
    return recipe
