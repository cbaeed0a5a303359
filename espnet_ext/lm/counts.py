"""Counting the n-grams of a text, with one sort for each order."""

import re
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from espnet_ext.errors import UserError

UNKNOWN, BEGIN, END = range(3)

_UNWRITABLE = re.compile(r"[\s\0]|^$", re.ASCII)


@dataclass(frozen=True)
class Ngrams:
    """The distinct n-grams of one order, sorted by last word, then by the one before, and so on.

    Unigrams are indexed by word id, and all point to the one empty n-gram below them.
    """

    first: np.ndarray
    """The id of the first word."""
    suffix: np.ndarray
    """The n-gram less its first word, as an index into the order below."""
    context: np.ndarray
    """The n-gram less its last word, likewise."""
    count: np.ndarray


def number_words(sentences: Iterable[Sequence[str]]) -> tuple[list[str], np.ndarray]:
    """Return the vocabulary in order of appearance, and the text as ids with sentence marks."""
    words = ["<unk>", "<s>", "</s>"]
    # KenLM reads <UNK> as <unk>, so two entries would overwrite each other.
    ids = {"<unk>": UNKNOWN, "<UNK>": UNKNOWN}
    text = array("i")
    for number, sentence in enumerate(sentences, 1):
        text.append(BEGIN)
        for word in sentence:
            if word not in ids:
                if word in ("<s>", "</s>"):
                    continue
                if _UNWRITABLE.search(word):
                    raise UserError(
                        f"Sentence {number}: an ARPA file cannot hold the word {word!r}. "
                        "Split the text at white space."
                    )
                ids[word] = len(words)
                words.append(word)
            text.append(ids[word])
        text.append(END)
    return words, np.frombuffer(text, np.int32)


def count_ngrams(text: np.ndarray, vocabulary: int, order: int) -> list[Ngrams]:
    """Return the n-grams of orders 1 to `order`. None crosses a sentence boundary."""
    empty = np.zeros(vocabulary, np.int32)
    words = np.arange(vocabulary, dtype=np.int32)
    orders = [Ngrams(words, empty, empty, np.bincount(text, minlength=vocabulary))]
    ends = np.arange(len(text), dtype=np.int32)
    ending_at = text.copy()  # each position's n-gram of the latest order, where it has one
    for reach in range(1, order):
        ends = ends[text[ends - reach + 1] != BEGIN]
        # An index into the order below stands for n - 1 words, so any n-gram fits one integer.
        keys = ending_at[ends].astype(np.int64) * vocabulary + text[ends - reach]
        keys, index, count = np.unique(keys, return_inverse=True, return_counts=True)
        context = np.empty(len(keys), np.int32)
        context[index] = ending_at[ends - 1]
        ending_at[ends] = index
        suffix, first = (part.astype(np.int32) for part in np.divmod(keys, vocabulary))
        orders.append(Ngrams(first, suffix, context, count.astype(np.int32)))
    return orders
