"""Subword sampling that follows the run's seed, which ESPnet's does not."""

import argparse
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import sentencepiece
import torch


def samples_pieces(args: argparse.Namespace) -> bool:
    confs = (conf for key, conf in vars(args).items() if key.endswith("tokenizer_encode_conf"))
    return any(conf and conf.get("enable_sampling") for conf in confs)


def seeded[T](batches: Iterable[T]) -> Iterator[T]:
    """A thread reads sentencepiece's seed only once, so each epoch loads on a new one."""
    sentencepiece.set_random_generator_seed(torch.initial_seed() % 2**31)
    remaining = iter(batches)
    with ThreadPoolExecutor(1) as loader:
        while (batch := loader.submit(next, remaining, None).result()) is not None:
            yield batch
