"""Stage 1: a checked Kaldi data directory for each set."""

import logging
from functools import cache
from pathlib import Path

from espnet_ext.config.conventions import Side
from espnet_ext.corpora.download import download
from espnet_ext.data.audio import check_clips
from espnet_ext.data.datadir import DataDir, read_datadir
from espnet_ext.errors import UserError
from espnet_ext.pipeline.step import Step
from espnet_ext.stages.experiment import Experiment
from espnet_ext.stages.folds import fold_of

log = logging.getLogger(__name__)


def fetch_corpus(exp: Experiment) -> None:
    """Not a step: keys are digests of the corpus, so it has to be there first."""
    assert exp.corpus.URL is not None
    log.info("Downloading %s to %s.", exp.corpus.URL, exp.corpus_root)
    download(exp.corpus.URL, exp.corpus_root)


@cache
def step(exp: Experiment, name: str) -> Step:
    if exp.parent:
        return step(exp.parent, name)
    if fold := fold_of(name):
        return Step(
            f"data_{name}", 1, exp.options.dumpdir, lambda out: data(exp, name).write(out),
            {"part": name.removeprefix(fold.whole)}, [step(exp, fold.whole)],
            check=lambda: data(exp, name), location=str(exp.corpus_root),
        )  # fmt: skip
    if exp.awaits_download:
        contents = "not downloaded"
    else:
        files = exp.corpus.files(exp.corpus_location, name)
        contents = exp.digests.of(files, named=True)

    @cache
    def seconds() -> float:
        return sum(check_clips(data(exp, name).clips).values())

    def run(out: Path) -> None:
        data(exp, name).write(out)
        hours = f", {seconds() / 3600:.2f} hours" if seconds() else ""
        log.info("%s: %d utterances%s.", name, len(data(exp, name).ids), hours)

    return Step(
        f"data_{name}",
        1,
        exp.options.dumpdir,
        run,
        {"corpus_type": exp.recipe.corpus_type, "set": name, "contents": contents},
        check=seconds,
        location=str(exp.corpus_root),
    )


@cache
def data(exp: Experiment, name: str) -> DataDir:
    """A set as stage 1 has it. Checks ask for it before that stage has run."""
    if exp.parent:
        return data(exp.parent, name)
    if fold := fold_of(name):
        return fold.part(data(exp, fold.whole), name)
    if step(exp, name).is_done():
        return read_datadir(step(exp, name).folder, exp.options.allow_pipes)
    return exp.corpus.read(exp.corpus_location, name)


@cache
def references(exp: Experiment, name: str, side: Side) -> list[dict[str, str]]:
    """A set's transcripts or translations in the recipe's case, if it has any."""
    return data(exp, name).side(side, **text_settings(exp, side))


def ordered_references(exp: Experiment, name: str, side: Side) -> list[list[str]]:
    """The same as lists, sorted by id, for scoring."""
    return [[texts[key] for key in sorted(texts)] for texts in references(exp, name, side)]


def sentences(exp: Experiment, name: str, side: Side) -> dict[str, str]:
    """The first reference, where one is needed."""
    if not references(exp, name, side):
        lang, case = text_settings(exp, side).values()
        raise UserError(
            f"The set '{name}' of {exp.corpus_root} has no text.{case}.{lang}, nor a file to make "
            f"it from. Training or tuning needs it. Add the file, or correct {side}_lang and "
            f"{side}_case." + " Or set approximate_transcripts." * (side == "src")
        )
    return references(exp, name, side)[0]


def text_settings(exp: Experiment, side: Side) -> dict[str, str]:
    return {key: exp.recipe.of_side(side, key) for key in ("lang", "case")}
