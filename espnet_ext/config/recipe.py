"""The schema of ``recipe.yaml``: what is trained, what decodes and what is tabulated."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from espnet_ext.config.conventions import Side, hertz
from espnet_ext.config.reading import Strict


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


type Words[T] = Annotated[list[T], BeforeValidator(_split)]
"""A list, which a command line gives as one string."""

Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$", max_length=80)]
Case = Literal["tc", "lc", "lc.rm"]
TokenType = Literal["bpe", "char", "word"]
BpeMode = Literal["unigram", "bpe"]
Metric = Literal["bleu", "chrf", "ter", "wer", "cer"]
Grid = dict[str, Annotated[list[Any], Field(min_length=1)]]


class Model(Strict):
    task: Literal["st", "asr"] = "st"
    config: Path | None = None
    args: dict[str, Any] = {}
    init: Name | None = None


class NeuralLm(Strict):
    side: Side = "src"
    text: list[Path] = []
    config: Path | None = None
    args: dict[str, Any] = {}


class Ngram(Strict):
    side: Side = "src"
    text: list[Path] = []
    order: Annotated[int, Field(ge=2, le=6)] = 4
    unit: Literal["token", "word"] = "token"


class System(Strict):
    model: Name
    label: str | None = None
    lms: list[Name] = []
    args: dict[str, Any] = {}
    grid: Grid = {}
    tune: Grid = {}


class Table(Strict):
    systems: Annotated[list[Name], Field(min_length=1)]
    title: str | None = None
    metrics: Annotated[list[Metric], Field(min_length=1)] = ["bleu", "chrf", "ter", "wer", "cer"]
    baseline: Name | None = None
    published: dict[str, dict[Name, dict[Metric, float]]] = {}
    """label -> test set -> metric -> figure"""
    notes: list[str] = []


class Recipe(Strict):
    """See docs/recipes.md."""

    corpus_type: Name = "kaldi"
    corpus: Path | None = None
    src_lang: Name
    tgt_lang: Name
    src_case: Case = "lc.rm"
    tgt_case: Case = "tc"
    train_set: Name = "train"
    valid_set: Name = "valid"
    test_sets: Annotated[Words[Name], Field(min_length=1)] = ["test"]

    speed_perturb_factors: Words[Annotated[float, Field(ge=0.5, le=2)]] = []
    fs: Annotated[int, BeforeValidator(hertz), Field(ge=4000, le=192000)] = 16000
    audio_format: Literal["wav", "flac"] = "wav"
    min_wav_duration: NonNegativeFloat = 0.1
    max_wav_duration: PositiveFloat = 20.0

    token_joint: bool = False
    src_token_type: TokenType = "bpe"
    tgt_token_type: TokenType = "bpe"
    src_nbpe: PositiveInt = 500
    tgt_nbpe: PositiveInt = 500
    src_bpemode: BpeMode = "unigram"
    tgt_bpemode: BpeMode = "unigram"

    st_config: Path | None = None
    asr_config: Path | None = None
    lm_config: Path | None = None
    inference_config: Path | None = None
    bleu_tokenize: Literal["13a", "intl", "char", "zh", "none"] = "13a"
    tune_metric: Literal["bleu", "chrf"] = "bleu"
    asr_tune_metric: Literal["wer", "cer"] = "wer"

    neural_lms: dict[Name, NeuralLm] = {}
    ngrams: dict[Name, Ngram] = {}
    models: dict[Name, Model]
    systems: dict[Name, System]
    tables: dict[Name, Table] = {}

    def of_side(self, side: Side, setting: str) -> Any:
        return getattr(self, f"{side}_{setting}")
