"""Clips too long to decode whole: attention's memory grows with the square of the length."""

from collections.abc import Mapping

import numpy as np

from espnet_ext.data.audio import Samples
from espnet_ext.data.tables import some
from espnet_ext.errors import UserError

_PAUSE_S = 0.2


def cut_at_pauses(samples: Samples, rate: int, max_duration: float) -> list[Samples]:
    """Leave a clip within `max_duration` whole. Cut any other into pieces of a third of that at
    most, each ending at the quietest moment of its second half. No sample is lost or repeated."""
    if len(samples) <= max_duration * rate:
        return [samples]
    longest = int(max_duration * rate / 3)
    pause = min(int(_PAUSE_S * rate), longest // 4)
    pieces = []
    while len(samples) > longest:
        energy = np.cumsum(np.square(samples[longest // 2 : longest], dtype=np.float64))
        cut = longest // 2 + int(np.argmin(energy[pause:] - energy[:-pause])) + pause // 2
        pieces.append(samples[:cut])
        samples = samples[cut:]
    return [*pieces, samples]


def require_whole(durations: Mapping[str, float], max_duration: float) -> None:
    """A given transcript has no times, so its clip cannot be cut."""
    if long := [key for key, seconds in durations.items() if seconds > max_duration]:
        raise UserError(
            f"{some(long)}: longer than the {max_duration:g} s that can be translated from a given "
            "transcript. Segment the audio, or raise max_clip_duration."
        )
