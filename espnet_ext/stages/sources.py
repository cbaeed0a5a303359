"""What an MT model reads for a set: transcripts, the corpus's ASR output, or a system's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from espnet_ext.config.conventions import ASR_TEXT, TEXT_FILES
from espnet_ext.config.recipe import GOLD
from espnet_ext.data.normalize import marks_in, normalize
from espnet_ext.data.tables import read_sentences
from espnet_ext.errors import UserError
from espnet_ext.pipeline.step import Step
from espnet_ext.stages import s01_data, s12_decode, systems, transcripts
from espnet_ext.stages.experiment import Experiment
from espnet_ext.stages.folds import Fold

_USUAL = 0.2
"""A mark is part of a text's style if this share of its sentences have it."""


@dataclass(frozen=True)
class Source:
    steps: list[Step]
    settings: dict[str, Any]
    read: Callable[[], dict[str, str]]
    """Every utterance of the set, empty ones too."""
    check: Callable[[], object]


@cache
def source(exp: Experiment, name: str, data: str) -> Source:
    settings = s01_data.text_settings(exp, "src")
    if exp.recipe.transcriber(name):
        steps = _transcription_steps(exp, name, data)

        def decoded() -> dict[str, str]:
            parts = (read_sentences(step.folder / TEXT_FILES["src"]) for step in steps)
            return {key: text for part in parts for key, text in part.items()}

        return Source(steps, settings | {"kind": "decoded"}, cache(decoded), lambda: None)

    def given() -> dict[str, str]:
        return transcripts.sentences(exp, data, "src") if name == GOLD else _shipped(exp, data)

    step = transcripts.step(exp, data, "src") if name == GOLD else s01_data.step(exp, data)
    return Source([step], settings | {"kind": name}, given, given)


def error_rate(exp: Experiment, name: str, data: str) -> float | None:
    """A source's WER, if the set has transcripts to measure it against."""
    from espnet_ext.metrics.scores import score

    if not (references := s01_data.ordered_references(exp, data, "src")):
        return None
    hypotheses = [text for _, text in sorted(source(exp, name, data).read().items())]
    return score(hypotheses, references, ["wer"]).values["wer"]


def _transcription_steps(exp: Experiment, name: str, data: str) -> list[Step]:
    """Each fold has a model and LMs of its own, and the weights that were tuned for the whole."""
    (variant,) = systems.variants(exp.whole, name)
    count = variant.system.folds
    if not count or data != variant.exp.recipe.train_set:
        return [s12_decode.transcription_step(variant, data, variant)]
    folds = [Fold(data, number, count) for number in range(1, count + 1)]
    return [
        s12_decode.transcription_step(
            systems.variants(variant.exp.without(fold), name)[0], fold.held_out, variant
        )
        for fold in folds
    ]


def _shipped(exp: Experiment, data: str) -> dict[str, str]:
    place = f"The set '{data}' of {exp.corpus_root}"
    if (given := s01_data.data(exp, data).texts.get(ASR_TEXT)) is None:
        raise UserError(
            f"{place} has no ASR output. Add it as 'id text' lines in a file called {ASR_TEXT}, "
            "or name one of the recipe's speech systems as the source."
        )
    texts = {key: normalize(text, exp.recipe.src_case) for key, text in given.items()}
    for gold in s01_data.references(exp, data, "src")[:1]:
        differing = marks_in(gold.values(), _USUAL) - marks_in(texts.values())
        differing |= marks_in(texts.values(), _USUAL) - marks_in(gold.values())
        if differing:
            raise UserError(
                f"{place}: of its transcripts and its ASR output, only one has "
                f"{' and '.join(sorted(differing))}. Set src_case to lc.rm, which makes them alike."
            )
    return texts
