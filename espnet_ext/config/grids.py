"""Grids of settings, for decoding and for training."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from espnet_ext.config.reading import merge
from espnet_ext.config.recipe import Grid, Recipe


def points(grid: Grid) -> Iterator[dict[str, Any]]:
    for values in itertools.product(*grid.values()):
        yield dict(zip(grid, values, strict=True))


def suffix(point: Mapping[str, Any]) -> str:
    return re.sub(r"[^\w.+-]", "-", "".join(f"_{key}{value}" for key, value in point.items()))


def spread(recipe: Recipe, name: str) -> dict[str, dict[str, Any]]:
    """The models that a declared one stands for, each with its place in the grid."""
    return {name + suffix(_brief(p)): _brief(p) for p in points(recipe.models[name].grid)}


def with_grids(recipe: Recipe) -> Recipe:
    """Add a model for each point of a grid, whose keys are dotted paths into the config."""
    models = dict(recipe.models)
    for name, model in (item for item in recipe.models.items() if item[1].grid):
        for own, point in zip(spread(recipe, name), points(model.grid), strict=True):
            args = model.args
            for path, value in point.items():
                for key in reversed(path.split(".")):
                    value = {key: value}
                args = merge(args, value)
            models[own] = model.model_copy(update={"args": args, "grid": {}})
    return recipe.model_copy(update={"models": models})


def _brief(point: dict[str, Any]) -> dict[str, Any]:
    short = {path.rpartition(".")[2]: value for path, value in point.items()}
    return short if len(short) == len(point) else point
