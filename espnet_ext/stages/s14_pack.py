"""Stage 14: a system, with all that it decodes with, in one zip."""

import math
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from espnet_ext.config.conventions import TEXT_FILES
from espnet_ext.config.decoding import BATCHING_KEYS, only
from espnet_ext.data.tables import read_sentences
from espnet_ext.inference.folders import locate
from espnet_ext.inference.packs import FORMAT, Bundle, require_plain_modules, write_pack
from espnet_ext.pipeline.step import Step
from espnet_ext.stages import (
    models,
    s01_data,
    s03_audio,
    s04_filter,
    s11_train,
    s12_decode,
    s13_score,
)
from espnet_ext.stages.systems import Variant, variants

_SEGMENT_S, _USUAL_SHARE = (5, 30), 0.95


def step(variant: Variant, sets: Sequence[str]) -> Step:
    exp, parts = variant.exp, [variant]
    if variant.source and exp.recipe.transcriber(variant.source):
        parts.insert(0, variants(exp.whole, variant.source)[0])
    trained = [s11_train.step(part.exp, part.system.model) for part in parts]
    scores = {data: s13_score.step(variant, data) for data in sets}
    first = parts[0]
    is_heard_here = first.task != "mt" and not exp.recipe.models[first.system.model].trained
    heard = [s04_filter.step(first.exp, first.exp.recipe.train_set)] if is_heard_here else []

    def run(out: Path) -> None:
        info = {
            "system": variant.label,
            "espnet_ext": version("espnet-ext"),
            **{str(side): s01_data.text_settings(exp, side) for side in TEXT_FILES},
            **(_clip_lengths(heard[0], first.exp.recipe.fs) if heard else {}),
            "scores": {data: s13_score.read(score) for data, score in scores.items()},
            "settings": {name: own for model in trained for name, own in model.lineage.items()},
        }
        model, *second = (locate(each.folder) for each in trained)
        bundle = Bundle(model, next(iter(second), None), _decoding(parts), info)
        write_pack(archive(out, variant.name), bundle)

    def check() -> None:
        for name in (part.system.model for part in parts):
            if not exp.recipe.models[name].trained:
                require_plain_modules(*models.config(exp, name))

    tuning = [s12_decode.tuning_step(part) for part in parts if part.tune]
    inputs = [
        *trained,
        *heard,
        *(lm for part in parts for lm in part.lms),
        *tuning,
        *scores.values(),
    ]
    settings = {"format": FORMAT, "name": variant.name, "label": variant.label}
    return Step(variant.name, 14, exp.options.expdir / "packed", run, settings, inputs, check=check)


def archive(folder: Path, name: str) -> Path:
    return folder / f"{name}.zip"


def _decoding(parts: Sequence[Variant]) -> dict[str, Any]:
    """A cascade's two halves have no key in common."""
    first, *second = (
        part.decoding(s12_decode.tuned_settings(part)).model_dump(exclude=set(BATCHING_KEYS))
        for part in parts
    )
    if first["intermediates"] == "gold":  # which only a test set has
        first["intermediates"] = "search"
    return only(first, "src") | only(second[0], "tgt") if second else first


def _clip_lengths(filtered: Step, rate: int) -> dict[str, float]:
    """A model does badly on more speech at once than it has met."""
    counts = sorted(map(int, read_sentences(filtered.folder / s03_audio.SAMPLE_COUNTS).values()))
    longest = min(max(math.ceil(counts[-1] / rate), _SEGMENT_S[0]), _SEGMENT_S[1])
    usual = round(counts[int(_USUAL_SHARE * len(counts))] / rate, 1)
    return {"max_segment": longest, "usual_segment": min(usual, longest)}
