"""Stage 4: the training and validation sets, less what is too short, too long or empty."""

import logging
from functools import cache
from pathlib import Path
from typing import Any

from espnet_ext.config.conventions import TEXT_FILES
from espnet_ext.data.datadir import DataDir, read_datadir
from espnet_ext.data.tables import read_sentences, write_table
from espnet_ext.errors import UserError
from espnet_ext.pipeline.step import Step
from espnet_ext.stages import s01_data, s03_audio
from espnet_ext.stages.experiment import Experiment

log = logging.getLogger(__name__)


@cache
def step(exp: Experiment, name: str) -> Step:
    recipe = exp.recipe
    audio = s03_audio.step(exp, name, training=name == recipe.train_set)
    shortest, longest = recipe.min_wav_duration, recipe.max_wav_duration
    text_settings: dict[str, Any] = {side: s01_data.text_settings(exp, side) for side in TEXT_FILES}

    def run(out: Path) -> None:
        data = read_datadir(audio.folder)
        counts = read_sentences(audio.folder / s03_audio.SAMPLE_COUNTS)
        sides = {file: data.side(s, **text_settings[s]) for s, file in TEXT_FILES.items()}
        texts = {file: references[0] for file, references in sides.items() if references}
        dropped = {}
        for key in data.clips:
            seconds = int(counts[key]) / recipe.fs
            if not (seconds and shortest <= seconds <= longest):
                dropped[key] = f"lasts {seconds:.2f} s"
            elif not all(text[key] for text in texts.values()):
                dropped[key] = "has no text"
        clips = {key: clip for key, clip in data.clips.items() if key not in dropped}
        if not clips:
            raise UserError(
                f"No utterance of '{name}' has text and lasts {shortest:g} to {longest:g} s. "
                "Segment the audio, or change min_wav_duration and max_wav_duration."
            )
        DataDir(clips, data.speakers, texts).write(out)
        write_table(out / s03_audio.SAMPLE_COUNTS, {key: counts[key] for key in clips})
        write_table(out / "dropped", dropped)
        if dropped:
            log.warning("Left out %d of %d: see %s.", len(dropped), len(counts), out / "dropped")

    return Step(
        f"filtered_{name}",
        4,
        audio.root,
        run,
        {"min_wav_duration": shortest, "max_wav_duration": longest, **text_settings},
        [audio],
        location=audio.location,
    )
