"""Language models, interpolated."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from espnet_ext.search.scorer import Scorer, Selection


class MixtureScorer:
    """The mean of their probabilities. A small LM adds what it knows, and costs little else."""

    def __init__(self, scorers: Sequence[Scorer[Any]]) -> None:
        self._scorers = scorers

    def start(self, utterances: int) -> list[Any]:
        return [scorer.start(utterances) for scorer in self._scorers]

    def score(self, state: list[Any]) -> tuple[Tensor, list[Any]]:
        each = [scorer.score(own) for scorer, own in zip(self._scorers, state, strict=True)]
        total = torch.stack([scores for scores, _ in each]).logsumexp(0)
        return (total - math.log(len(each))).clamp_(max=0), [own for _, own in each]

    def select(self, state: list[Any], selection: Selection) -> list[Any]:
        return [s.select(own, selection) for s, own in zip(self._scorers, state, strict=True)]
