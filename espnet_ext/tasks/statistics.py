"""Feature means and variances, in the file format of ESPnet's ``global_mvn``."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from espnet_ext.data.audio import Samples


@torch.no_grad()
def write_feature_stats(frontend: nn.Module, audio: Iterable[Samples], path: Path) -> None:
    count, total, squares = 0, 0.0, 0.0
    for samples in audio:
        features, _ = frontend(torch.from_numpy(samples)[None], torch.tensor([len(samples)]))
        features = features[0].double().numpy()
        count += len(features)
        total += features.sum(0)
        squares += (features**2).sum(0)
    np.savez(path, count=count, sum=total, sum_square=squares)
