"""Finding the speech in a recording, with Silero's voice activity detector."""

import importlib.util
from functools import cache
from typing import Any

import torch

from espnet_ext.data.audio import Samples
from espnet_ext.errors import UserError

RATE = 16000
_PAUSE_S = 1.0
"""Speech on both sides of a shorter pause may be one segment."""


@cache
def detector() -> Any:
    if importlib.util.find_spec("silero_vad") is None:
        raise UserError("Finding speech needs an extra: pip install 'espnet-ext[pretrained]'.")
    from silero_vad import load_silero_vad

    return load_silero_vad()


def speech_segments(samples: Samples, max_duration: float) -> list[range]:
    """Stretches of 16 kHz samples that hold speech, each as long as pauses and the limit allow."""
    from silero_vad import get_speech_timestamps

    found = get_speech_timestamps(
        torch.from_numpy(samples), detector(), max_speech_duration_s=max_duration, speech_pad_ms=100
    )
    segments: list[range] = []
    for start, end in ((each["start"], each["end"]) for each in found):
        last = segments[-1] if segments else None
        if last and start - last.stop < _PAUSE_S * RATE and end - last.start <= max_duration * RATE:
            start = segments.pop().start
        segments.append(range(start, end))
    return segments
