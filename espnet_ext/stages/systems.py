"""A recipe's systems, spread into variants: one for each point of a grid."""

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from espnet_ext.config.conventions import WEIGHTS
from espnet_ext.config.decoding import (
    BATCHING_KEYS,
    FILE_KEYS,
    Decoding,
    for_recogniser,
    read_decoding_config,
)
from espnet_ext.config.reading import parse_args, place_of, validate
from espnet_ext.config.recipe import Grid, System
from espnet_ext.errors import UserError
from espnet_ext.pipeline.step import Step
from espnet_ext.stages import s07_lm, s09_ngram
from espnet_ext.stages.experiment import Experiment


@dataclass(frozen=True, eq=False)
class Variant:
    name: str
    label: str
    system: System
    point: dict[str, Any]
    """Its place in the system's grid."""
    values: dict[str, Any]
    """The decoding settings, before tuning."""
    tune: Grid
    lms: list[Step]
    keyed: dict[str, Any]
    """The settings as they enter a key."""
    place: str

    def decoding(self, tuned: Mapping[str, Any]) -> Decoding:
        return validate(Decoding, {**self.values, **tuned}, self.place)


def points(grid: Grid) -> Iterator[dict[str, Any]]:
    for values in itertools.product(*grid.values()):
        yield dict(zip(grid, values, strict=True))


@cache
def variants(exp: Experiment, name: str) -> list[Variant]:
    """A system's own settings win over `--inference_args`, so that its label stays true."""
    system = exp.recipe.systems[name]
    place = f"{place_of(exp.folder / 'recipe.yaml', ['systems', name])}: system '{name}'"
    is_asr = exp.recipe.models[system.model].task == "asr"
    named: Any = for_recogniser if is_asr else dict
    shared = _shared_settings(exp, is_asr)
    tune = named(system.tune)
    lms, lm_values = _language_models(exp, system, place)
    found = []
    for point in points(system.grid):
        values = shared | named(system.args) | named(point) | lm_values
        tries = [validate(Decoding, values | candidate, place) for candidate in points(tune)]
        idle = set.intersection(*(decoding.idle_keys() for decoding in tries))
        for key in tune:
            if key in named(point) or key in FILE_KEYS:
                raise UserError(f"{place}: {key} cannot be tuned: it is a file, or in the grid.")
        for key in idle & {*tune, *named(point)}:
            raise UserError(
                f"{place}: {key} varies, but has no effect: the system has no such LM, "
                "or does not search for transcripts. Remove it, or add the LM to lms."
            )
        keyed = tries[0].model_dump(exclude={*BATCHING_KEYS, *tune, *lm_values, *idle})
        for key in FILE_KEYS:
            if keyed.get(key) is not None:
                values[key] = exp.input_file(keyed[key])
                keyed[key] = exp.digests.of([values[key]])
            elif key not in lm_values:
                values.pop(key, None)
        suffix = re.sub(r"[^\w.+-]", "-", "".join(f"_{key}{value}" for key, value in point.items()))
        label = ", ".join([system.label or name, *(f"{k} {v}" for k, v in point.items())])
        found.append(Variant(name + suffix, label, system, point, values, tune, lms, keyed, place))
    return found


@cache
def _shared_settings(exp: Experiment, is_asr: bool) -> dict[str, Any]:
    config = exp.recipe.inference_config
    written = {} if config is None else read_decoding_config((exp.folder / config).resolve())
    given = parse_args(exp.options.inference_args)
    validate(Decoding, given, "--inference_args")
    if is_asr:
        return for_recogniser(written, shared=True) | for_recogniser(given, shared=True)
    return written | given


def _language_models(
    exp: Experiment, system: System, place: str
) -> tuple[list[Step], dict[str, Any]]:
    """The steps that make a system's LMs, and the decoding settings that name their files."""
    steps, values = [], dict[str, Any]()
    files: dict[str, Any]
    for name in system.lms:
        ngram = exp.recipe.ngrams.get(name)
        if ngram is not None:
            step, side = s09_ngram.step(exp, name), ngram.side
            files = {"ngram_file": step.folder / s09_ngram.ARPA, "ngram_unit": ngram.unit}
        else:
            step, side = s07_lm.step(exp, name), exp.recipe.neural_lms[name].side
            files = {"lm_file": step.folder / WEIGHTS, "lm_train_config": None}
        named = {("src_" if side == "src" else "") + key: value for key, value in files.items()}
        if named.keys() & values.keys():
            raise UserError(
                f"{place}: each side takes one n-gram and one neural LM. Remove '{name}'."
            )
        steps.append(step)
        values |= named
    return steps, values
