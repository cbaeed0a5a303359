"""Whether a system's output depends on what it was given."""

from collections.abc import Sequence
from typing import NamedTuple

from espnet_ext.metrics.names import SIGNIFICANCE_LEVEL
from espnet_ext.metrics.scores import score
from espnet_ext.metrics.significance import paired_bootstrap


class Listening(NamedTuple):
    matched: float
    mismatched: float
    """chrF, which unlike BLEU tells two weak systems apart."""
    distinct: int
    listens: bool


def listening(
    hyps: Sequence[str], refs: Sequence[Sequence[str]], sizes: Sequence[float]
) -> Listening:
    """Score each reference against the output for the next input in size, with another reference.

    A clip's output does not depend on the rest of its set, so this equals decoding swapped audio.
    Swapping like for like gives no credit for guessing the length.
    """
    order = sorted(range(len(hyps)), key=lambda n: sizes[n])
    swapped = list(hyps)
    for place, n in enumerate(order):
        later = (order[(place + step) % len(order)] for step in range(1, min(len(order), 50)))
        swapped[n] = hyps[next((m for m in later if refs[0][m] != refs[0][n]), n)]
    matched, mismatched = (score(each, refs, ["chrf"]).values["chrf"] for each in (hyps, swapped))
    differs = paired_bootstrap(swapped, [hyps], refs, "chrf")[0] < SIGNIFICANCE_LEVEL
    return Listening(matched, mismatched, len(set(hyps)), differs and matched > mismatched)
