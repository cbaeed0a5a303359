"""The committed corpus stays small, fair to evaluate on, and consistent with its audio."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
import soundfile

CORPUS = Path(__file__).parents[1] / "egs2/mini/st1/corpus"
SPLITS = ("train", "valid", "test")
TEXTS = ("text.tc.es", "text.tc.en")


def table(split, name):
    lines = (CORPUS / split / name).read_text(encoding="utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)


def words(split, name):
    return re.findall(r"[\w']+", " ".join(table(split, name).values()).lower())


def test_fits_in_five_megabytes():
    assert sum(path.stat().st_size for path in CORPUS.rglob("*") if path.is_file()) <= 5_000_000


@pytest.mark.parametrize("name", TEXTS)
def test_no_sentence_occurs_twice(name):
    sentences = [sentence for split in SPLITS for sentence in table(split, name).values()]
    assert len(set(sentences)) == len(sentences)


@pytest.mark.parametrize("name", TEXTS)
def test_held_out_words_are_frequent_in_training(name):
    seen = Counter(words("train", name))
    assert not {word for word in words("valid", name) + words("test", name) if seen[word] < 20}


@pytest.mark.parametrize("split", SPLITS)
def test_tables_list_the_same_utterances_in_order(split):
    ids = sorted(table(split, "segments"))
    assert ids
    for name in ("segments", "utt2spk", *TEXTS):
        assert list(table(split, name)) == ids


@pytest.mark.parametrize("split", SPLITS)
def test_segments_lie_inside_their_recordings(split):
    recordings = table(split, "wav.scp")
    times = {recording: [] for recording in recordings}
    for recording, start, end in map(str.split, table(split, "segments").values()):
        assert 0.5 < float(end) - float(start) < 4
        times[recording] += [float(start), float(end)]
    for recording, name in recordings.items():
        info = soundfile.info(CORPUS / split / name)
        assert (info.samplerate, info.channels) == (16000, 1)
        assert all(a <= b for a, b in pairwise([0, *times[recording], info.duration]))
