"""The real mappings, references and split lists, with stand-ins for what the LDC licenses.

They are not in the repository. These tests run where ESPNET_EXT_CORPORA names a folder that holds
copies of fisher-callhome-corpus, fluent-fisher and iwslt22-dialect.
"""

import os
from collections import defaultdict
from pathlib import Path

import miniatures
import pytest
import sphere_files
from sacrebleu import corpus_bleu

from espnet_ext.corpora import CORPORA
from espnet_ext.corpora.corpus import Location

REAL = Path(os.environ.get("ESPNET_EXT_CORPORA", "/nonexistent"))
POST, FLUENT, SPLITS = (
    REAL / name for name in ("fisher-callhome-corpus", "fluent-fisher", "iwslt22-dialect")
)

pytestmark = pytest.mark.skipif(not POST.is_dir(), reason="ESPNET_EXT_CORPORA is not set")


def silence(path, channels, seconds=1500):
    frames = seconds * sphere_files.RATE
    miniatures.write(path, sphere_files.header(frames, channels, "ulaw"))
    os.truncate(path, 1024 + frames * channels)


def stand_in(root, split):
    """A segment's first row says its line of the lattice oracle, at the times of its fluent id."""
    times = defaultdict(list)
    for path in FLUENT.glob(f"ids/{split.removeprefix('fisher_')}.ids"):
        for call, side, *ends in (line.split("-") for line in path.read_text().split()):
            times[call].append(("AB".index(side), *(int(end) / 100 + 0.004 for end in ends)))
    oracle = (POST / f"corpus/oracle/{split}.es").read_text().split("\n")
    calls = defaultdict(dict)
    for line, text in zip(
        (POST / "mapping" / split).read_text().splitlines(), oracle, strict=False
    ):
        call, rows = line.split()
        span = times[call].pop(0) if times[call] else (0, 1400, 1401)
        for n, row in enumerate(rows.split("_")):
            calls[call][int(row)] = (span[0], span[1] + n, span[2] + n, "" if n else text)
    for call, turns in calls.items():
        rows = [turns.get(row, (0, 0, 1, "unused")) for row in range(1, max(turns) + 1)]
        if split.startswith("fisher"):
            lines = "".join(
                f"{call}.sph\t{c}\t{a}\t{b}\ts\tmale\tnative\t{t}\n" for c, a, b, t in rows
            )
            miniatures.write(root / f"{call}.tdf", miniatures.TDF_HEADER + lines)
        else:
            lines = "".join(f"{a} {b} {'AB'[c]}: {t}\n" for c, a, b, t in rows)
            miniatures.write(root / f"{call}.txt", lines.encode("latin-1"))
        silence(root / f"{call}.sph", 2)
    parts = dict.fromkeys(CORPORA["fisher_callhome"].parts, root)
    return Location(POST, parts | {"fluent": FLUENT}), oracle


@pytest.mark.parametrize(
    ("split", "size"),
    [
        ("fisher_dev", 3979), ("fisher_dev2", 3961), ("fisher_test", 3641),
        ("callhome_train", 15_080), ("callhome_devtest", 3966), ("callhome_evltest", 1829),
    ],
)  # fmt: skip
def test_speech_transcripts_and_references_are_aligned(tmp_path, split, size):
    location, oracle = stand_in(tmp_path, split)
    data = CORPORA["fisher_callhome"].read(location, split)
    assert len(data.clips) == size == CORPORA["fisher_callhome"].official_size(location, split)
    said = [" ".join(line.replace("<unk>", "").split()) for line in oracle[:size]]
    assert list(data.texts["text.tc.es"].values()) == said
    first, *others = ([each[key] for key in data.clips] for each in data.side("tgt", "en", "lc.rm"))
    assert len(first) == size
    if others:  # one line out of step would bring the end of the set near zero
        assert corpus_bleu(first[-300:], [other[-300:] for other in others]).score > 40


@pytest.mark.parametrize(("split", "size"), [("fisher_dev", 3977), ("fisher_test", 3641)])
def test_fluent_references_fall_on_their_segments(tmp_path, split, size):
    location, _ = stand_in(tmp_path, split)
    fluent, plain = (
        CORPORA["fisher_callhome_text"].read(location, split + s) for s in ("_fluent", "")
    )
    assert len(fluent.ids) == size
    keys = fluent.ids[-300:]
    hyps, *refs = (
        [each[key] for key in keys]
        for each in (fluent.side("tgt", "en", "lc.rm")[0], *plain.side("tgt", "en", "lc.rm"))
    )
    assert corpus_bleu(hyps, refs).score > 30


def test_the_tunisian_lists_are_followed(tmp_path):
    lists = {
        n: (SPLITS / f"{n}.file_id.txt").read_text().split() for n in ("train", "dev", "test1")
    }
    rows = {side: ["0.000\t0.001\ts\tkept\n"] for sides in lists.values() for side in sides}
    for side, start, end in map(
        str.split, (SPLITS / "exclude-utterance.txt").read_text().splitlines()
    ):
        rows.setdefault(side, []).append(f"{start}\t{end}\ts\texcluded\n")
    for side, lines in rows.items():
        silence(tmp_path / f"data/audio/ta/{side}.sph", 1)
        for folder in ("transcripts", "translations"):
            miniatures.write(tmp_path / f"data/{folder}/ta/{side}.x.tsv", "".join(lines))
    location = Location(tmp_path, {"splits": SPLITS})
    for name, size in {"train": 2198, "dev": 42, "test1": 44, "train_transcribed": 2198}.items():
        texts = CORPORA["iwslt22_dialect"].read(location, name).texts["text.tc.aeb"]
        assert list(texts.values()) == ["kept"] * size
