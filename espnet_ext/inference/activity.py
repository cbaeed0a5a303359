"""Finding the speech in a recording, with Silero's voice activity detector."""

import math
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from espnet_ext.data.audio import Samples
from espnet_ext.data.timed_text import Segment
from espnet_ext.progress import progress

RATE = 16000
_FRAME = 512
# The detector is recurrent, and ten times as fast on many stretches side by side.
_STRETCH, _LEAD_IN, _SIDE_BY_SIDE = 940, 60, 64
_THRESHOLD = 0.3
_PADDING_MS = 200
_MARGIN_S = 0.6
_QUIETEST = 2**-14


@cache
def _detector() -> Any:
    from silero_vad import load_silero_vad

    with warnings.catch_warnings(action="ignore"):
        return load_silero_vad()


def speech_segments(samples: Samples, max_duration: float, pause: float) -> list[range]:
    """Stretches of 16 kHz samples that hold speech. They end at each pause of that many seconds,
    and at the longest shorter one if they would pass `max_duration`."""
    from silero_vad.utils_vad import get_speech_timestamps_from_probs

    found = get_speech_timestamps_from_probs(
        _probabilities(samples),
        threshold=_THRESHOLD,
        min_speech_duration_ms=100,
        max_speech_duration_s=max_duration,
        min_silence_duration_ms=round(1000 * pause),
        speech_pad_ms=_PADDING_MS,
        audio_length_samples=len(samples),
    )
    return [range(each["start"], each["end"]) for each in found]


def with_margins(samples: Samples, rate: int, segments: Sequence[Segment]) -> Iterator[Samples]:
    """Each segment with some of the pause around it, as the clips that models learn from have.

    Digital silence is left out of that: it would upset a normalisation over the clip.
    """
    for n, each in enumerate(segments):
        before = (each.start - segments[n - 1].end) / 2 if n else math.inf
        after = (segments[n + 1].start - each.end) / 2 if n + 1 < len(segments) else math.inf
        start, stop = (round(time * rate) for time in (each.start, each.end))
        if not start and each.end + 0.001 > len(samples) / rate:  # times are in milliseconds
            yield samples
            continue
        lead, tail = (round(min(max(gap, 0), _MARGIN_S) * rate) for gap in (before, after))
        part = samples[max(start - lead, 0) : stop + tail]
        sound = np.flatnonzero(np.abs(part) >= _QUIETEST)
        yield part[sound[0] : sound[-1] + 1] if len(sound) else part


@torch.no_grad()
def _probabilities(samples: Samples) -> list[float]:
    """Of speech, for each frame."""
    frames, detector, found = -(-len(samples) // _FRAME), _detector(), list[float]()
    length = min(frames, _STRETCH)
    for first in progress(range(0, frames, _STRETCH * _SIDE_BY_SIDE), "finding speech"):
        starts = range(first, min(first + _STRETCH * _SIDE_BY_SIDE, frames), _STRETCH)
        batch = np.zeros((len(starts), (_LEAD_IN + length) * _FRAME), np.float32)
        for row, start in zip(batch, starts, strict=True):
            lead = min(start, _LEAD_IN)
            own = samples[(start - lead) * _FRAME : (start + length) * _FRAME]
            # The detector misses quiet speech, and a recording's level is no sign of any.
            row[(_LEAD_IN - lead) * _FRAME :][: len(own)] = own / max(2 * np.abs(own).max(), 0.02)
        detector.reset_states()
        each = [detector(frame, RATE) for frame in torch.from_numpy(batch).split(_FRAME, 1)]
        found += torch.cat(each[_LEAD_IN:], 1).flatten().tolist()
    return found[:frames]
