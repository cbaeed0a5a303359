"""Finding the speech in a recording, with Silero's voice activity detector."""

import math
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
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
_PADDING, _CLICK = RATE // 5, RATE // 8
_MARGIN_S = 0.6
_QUIETEST = 2**-14


@cache
def _detector() -> Any:
    from silero_vad import load_silero_vad

    with warnings.catch_warnings(action="ignore"):
        return load_silero_vad()


def speech_segments(samples: Samples, longest: float, usual: float, pause: float) -> list[range]:
    """Stretches of 16 kHz samples that hold speech. They end at each pause of that many seconds.

    Shorter pauses are bridged, the shortest first, while a stretch stays within `usual` seconds.
    Speech without any is cut at `longest`.
    """
    from silero_vad.utils_vad import get_speech_timestamps_from_probs

    found = get_speech_timestamps_from_probs(
        _probabilities(samples),
        threshold=_THRESHOLD,
        min_speech_duration_ms=60,
        max_speech_duration_s=longest - 2 * _PADDING / RATE,
        speech_pad_ms=0,
        audio_length_samples=len(samples),
    )
    stops = {each["start"]: each["end"] for each in found}
    starts = {stop: start for start, stop in stops.items()}
    gaps = ((first["end"], second["start"]) for first, second in pairwise(found))
    for left, right in sorted(gaps, key=lambda gap: gap[1] - gap[0]):
        start, stop = starts[left], stops[right]
        if right - left < pause * RATE and stop - start + 2 * _PADDING <= usual * RATE:
            del starts[left], stops[right]
            stops[start], starts[stop] = stop, start
    spans = sorted(span for span in stops.items() if span[1] - span[0] > _CLICK)
    edges = [0, *((first[1] + second[0]) // 2 for first, second in pairwise(spans)), len(samples)]
    return [
        range(max(start - _PADDING, low), min(stop + _PADDING, high))
        for (start, stop), (low, high) in zip(spans, pairwise(edges), strict=False)
    ]


def is_silent(samples: Samples) -> bool:
    """An empty clip is not: it is too short to tell."""
    return bool(len(samples) and np.abs(samples).max() < _QUIETEST)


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
