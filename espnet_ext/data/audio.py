"""Clips of audio, read as mono at any rate."""

import io
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from espnet_ext.errors import UserError
from espnet_ext.progress import progress

Samples = NDArray[np.float32]

_FAULTS_SHOWN = 20
OVERSHOOT_S = 0.5
"""How far a segment may pass the end of its recording, as in Kaldi, and be clamped."""


@dataclass(frozen=True)
class Recording:
    source: Path | str
    """A file, or a shell command that the user has allowed."""
    place: str = ""
    """The ``file:line`` that named it."""

    def open(self) -> soundfile.SoundFile:
        if isinstance(self.source, Path) and not self.source.is_file():
            raise UserError(f"{self.place}: there is no file '{self.source}'. Correct the path.")
        file = self.source if isinstance(self.source, Path) else io.BytesIO(_output(self))
        try:
            return soundfile.SoundFile(file)
        except soundfile.LibsndfileError as error:
            raise self.unreadable(error) from None

    def is_empty_file(self) -> bool:
        return (
            isinstance(self.source, Path)
            and self.source.is_file()
            and not self.source.stat().st_size
        )

    def unreadable(self, error: soundfile.LibsndfileError) -> UserError:
        return UserError(
            f"{self.place}: cannot read '{self.source}' ({error.error_string.rstrip('.')}). "
            "Convert it to WAV, FLAC, MP3, Ogg or uncompressed SPHERE."
        )


@lru_cache(maxsize=2)
def _output(recording: Recording) -> bytes:
    result = subprocess.run(
        recording.source, shell=True, capture_output=True, stdin=subprocess.DEVNULL
    )
    if result.returncode:
        cause = result.stderr.decode(errors="replace").strip()
        raise UserError(f"{recording.place}: the command failed: {cause}")
    return result.stdout


@dataclass(frozen=True)
class Clip:
    recording: Recording
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    """None mixes all channels."""
    speed: float = 1.0
    place: str = ""

    def duration(self) -> float:
        """Seconds of audio. Reads just the header, and raises for a faulty clip."""
        if self.recording.is_empty_file():
            return 0.0
        with self.recording.open() as file:
            return len(self._span(file)) / file.samplerate / self.speed

    def read(self, rate: int) -> Samples:
        if self.recording.is_empty_file():
            return np.zeros(0, np.float32)
        with self.recording.open() as file:
            span = self._span(file)
            try:
                if span.start:
                    file.seek(span.start)
                channels = file.read(len(span), dtype="float32", always_2d=True)
            except soundfile.LibsndfileError as error:
                raise self.recording.unreadable(error) from None
            played_rate = file.samplerate * self.speed
        if self.channel is None and channels.shape[1] > 1:
            samples = channels.mean(axis=1)
        else:
            samples = np.ascontiguousarray(channels[:, self.channel or 0])
        if not np.isfinite(samples).all():
            raise UserError(
                f"{self.recording.place}: the audio holds NaN or infinity. Export it again."
            )
        return samples if played_rate == rate else soxr.resample(samples, played_rate, rate)

    def _span(self, file: soundfile.SoundFile) -> range:
        length = file.frames / file.samplerate
        last = self.start if self.end is None else self.end
        if last > length + OVERSHOOT_S:
            raise UserError(
                f"{self.place}: the segment reaches {last:g} s, but '{self.recording.source}' ends "
                f"at {length:.2f} s. Correct the times (in seconds; an end of -1 means the end)."
            )
        if self.channel is not None and self.channel >= file.channels:
            raise UserError(
                f"{self.place}: '{self.recording.source}' has no channel {self.channel}. "
                "Channels count from 0."
            )
        stop = file.frames if self.end is None else round(self.end * file.samplerate)
        return range(
            *(min(frame, file.frames) for frame in (round(self.start * file.samplerate), stop))
        )


def write_audio(path: Path, samples: Samples, rate: int) -> None:
    """Write 16 bits a sample, so that what was 16-bit audio stays exactly what it was."""
    levels = np.rint(samples * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16)
    # Through memory: soundfile syncs each file that it writes to the disk, which is slow.
    buffer = io.BytesIO()
    if len(levels):
        soundfile.write(buffer, levels, rate, format=path.suffix[1:])
    path.write_bytes(buffer.getvalue())


def check_clips(clips: Mapping[str, Clip]) -> dict[str, float]:
    """Return each clip's seconds, or raise one error for all the faulty clips."""
    durations: dict[str, float] = {}
    faults: dict[str, None] = {}
    for key, clip in progress(clips.items(), "checking audio", unit="clip"):
        try:
            durations[key] = clip.duration()
        except UserError as error:
            faults[str(error)] = None
    if faults:
        more = [f"... and {len(faults) - _FAULTS_SHOWN} more."] * (len(faults) > _FAULTS_SHOWN)
        raise UserError("\n".join([*faults][:_FAULTS_SHOWN] + more))
    return durations
