"""Stage 3: one mono file for each utterance, at the recipe's rate."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

from espnet_ext.data.audio import Clip, Recording, write_audio
from espnet_ext.data.datadir import read_datadir
from espnet_ext.data.tables import read_sentences, write_table
from espnet_ext.errors import UserError
from espnet_ext.pipeline.step import Step
from espnet_ext.progress import progress
from espnet_ext.stages import s01_data, s02_speed
from espnet_ext.stages.experiment import Experiment
from espnet_ext.stages.folds import Fold, fold_of

SAMPLE_COUNTS = "utt2num_samples"


@cache
def step(exp: Experiment, name: str, training: bool = False) -> Step:
    """Only for `training` is the set perturbed: it may be decoded too."""
    if exp.parent and not training:
        return step(exp.parent, name)
    if fold := fold_of(name):
        return _part_step(exp, name, fold, training)
    plain = s01_data.step(exp, name)
    source = s02_speed.step(exp, name) if training else plain
    if training and source is plain:
        return step(exp, name)
    rate, suffix = exp.recipe.fs, exp.recipe.audio_format

    def run(out: Path) -> None:
        data = read_datadir(source.folder, exp.options.allow_pipes)
        # By recording, so that a command runs once. Files are numbered: an id may hold a slash.
        keys = sorted(data.clips, key=lambda key: str(data.clips[key].recording.source))
        paths = {
            key: out / "audio" / f"{n // 1000}" / f"{n}.{suffix}" for n, key in enumerate(keys)
        }

        def convert(key: str) -> int:
            samples = data.clips[key].read(rate)
            paths[key].parent.mkdir(parents=True, exist_ok=True)
            write_audio(paths[key], samples, rate)
            return len(samples)

        with ThreadPoolExecutor(exp.options.nj) as pool:
            counts = list(progress(pool.map(convert, keys), name, total=len(keys), unit="clip"))
        replace(data, clips={key: Clip(Recording(path)) for key, path in paths.items()}).write(out)
        write_table(out / SAMPLE_COUNTS, dict(zip(keys, counts, strict=True)))

    def check() -> None:
        if not s01_data.data(exp, name).clips:
            raise UserError(
                f"The set '{name}' of {exp.corpus_root} has no wav.scp, and a speech model needs "
                "audio. Add the file."
            )

    return Step(
        f"audio_{name}" + ("" if source is plain else "_sp" + exp.suffix("speed_perturb_factors")),
        3,
        source.root,
        run,
        {"fs": rate, "audio_format": suffix},
        [source],
        check=check,
        location=str(source.root),
    )


def _part_step(exp: Experiment, name: str, fold: Fold, training: bool) -> Step:
    """A part of a set names the whole's audio files. Perturbed copies go with their original."""
    whole, part = step(exp, fold.whole, training), s01_data.step(exp, name)

    def run(out: Path) -> None:
        known, chosen = (s01_data.data(exp, each).clips for each in (fold.whole, name))
        counts = read_sentences(whole.folder / SAMPLE_COUNTS)
        keys = [key for key in counts if s02_speed.unperturbed(key, known) in chosen]
        read_datadir(whole.folder).subset(keys).write(out)
        write_table(out / SAMPLE_COUNTS, {key: counts[key] for key in keys})

    own = f"audio_{name}" + whole.name.removeprefix(f"audio_{fold.whole}")
    return Step(own, 3, whole.root, run, {}, [whole, part], location=whole.location)
