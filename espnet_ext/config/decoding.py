"""Decoding settings, under ESPnet's names."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from espnet_ext.config.reading import Strict

Share = Annotated[float, Field(ge=0, le=1)]
Beam = Annotated[int, Field(ge=1, le=1000)]
NgramUnit = Literal["auto", "token", "word"]


@dataclass(frozen=True)
class PassSettings:
    """One search: of transcripts or of translations."""

    beam_size: int
    nbest: int
    penalty: float
    normalize_length: bool
    maxlenratio: float
    minlenratio: float
    ctc_weight: float | None
    lm_weight: float
    lm_file: Path | None
    lm_train_config: Path | None
    ngram_weight: float
    ngram_file: Path | None
    ngram_unit: NgramUnit


class Decoding(Strict):
    """See docs/decoding.md."""

    beam_size: Beam = 10
    nbest: PositiveInt = 1
    penalty: float = 0.0
    normalize_length: bool = False
    maxlenratio: float = 0.0
    minlenratio: float = 0.0
    ctc_weight: Share = 0.0
    lm_weight: NonNegativeFloat = 0.3
    lm_file: Path | None = None
    lm_train_config: Path | None = None
    ngram_weight: NonNegativeFloat = 0.3
    ngram_file: Path | None = None
    ngram_unit: NgramUnit = "auto"

    intermediates: Literal["search", "greedy_ctc", "gold"] = "search"
    asr_beam_size: Beam = 10
    asr_nbest: PositiveInt = 1
    asr_penalty: float = 0.0
    asr_normalize_length: bool = False
    asr_maxlenratio: float = 0.0
    asr_minlenratio: float = 0.0
    asr_ctc_weight: Share | None = None  # 0.3 where the model has both CTC and a decoder
    asr_lm_weight: NonNegativeFloat = 0.3
    src_lm_file: Path | None = None
    src_lm_train_config: Path | None = None
    asr_ngram_weight: NonNegativeFloat = 0.3
    src_ngram_file: Path | None = None
    src_ngram_unit: NgramUnit = "auto"

    max_clip_duration: Annotated[float, Field(ge=1)] = 60.0
    batch_size: PositiveInt | None = None
    batch_duration: PositiveFloat | None = None

    def translation(self) -> PassSettings:
        return PassSettings(**{name: getattr(self, name) for name in TRANSLATION_KEYS})

    def transcription(self, only_pass: bool = False) -> PassSettings:
        """A plain recogniser, whose `only_pass` this is, takes ESPnet's unprefixed keys too."""
        given = self.model_fields_set
        values = {}
        for name, twin in zip(TRANSLATION_KEYS, TRANSCRIPTION_KEYS, strict=True):
            unprefixed = only_pass and name in given and twin not in given
            values[name] = getattr(self, name if unprefixed else twin)
        return PassSettings(**values)


TRANSLATION_KEYS = tuple(field.name for field in fields(PassSettings))
TRANSCRIPTION_KEYS = tuple(
    f"asr_{name}" if f"asr_{name}" in Decoding.model_fields else f"src_{name}"
    for name in TRANSLATION_KEYS
)
BATCHING_KEYS = ("batch_size", "batch_duration")
"""These change the speed and not the result."""
FILE_KEYS = tuple(key for key in Decoding.model_fields if key.endswith(("_file", "_config")))
