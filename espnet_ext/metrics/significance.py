"""Whether a system's score differs from a baseline's by more than chance."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

from sacrebleu.significance import PairedTest, Result

from espnet_ext.metrics.scores import build_metric, require_parallel


def paired_bootstrap(
    baseline: Sequence[str],
    systems: Sequence[Sequence[str]],
    refs: Sequence[Sequence[str]],
    metric: str = "bleu",
    tokenize: str = "13a",
) -> list[float]:
    """Return each system's two-sided p-value, as ``sacrebleu --paired-bs`` computes it.

    sacrebleu draws 1,000 resamples from its fixed seed, the same ones for every system.
    """
    require_parallel(baseline, [*systems, *refs])
    named = [(str(number), hyps) for number, hyps in enumerate([baseline, *systems])]
    with _quiet():
        _, table = PairedTest(named, {metric: build_metric(metric, tokenize)}, refs, "bs")()
    del table["System"]
    (results,) = table.values()
    base, *others = cast(list[Result], results)
    # sacrebleu counts resamples that *exceed* the observed difference. When they cannot vary
    # (the same output, or a single sentence) none does, and it reports p = 0.001.
    return [
        1.0
        if len(baseline) == 1 or math.isclose(other.score, base.score)
        else cast(float, other.p_value)
        for other in others
    ]


@contextmanager
def _quiet() -> Iterator[None]:
    """ESPnet sets the root logger to INFO, where sacrebleu narrates every comparison."""
    logger = logging.getLogger("sacrebleu")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
