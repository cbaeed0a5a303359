"""The text of Post et al. (2013): Spanish telephone calls, their ASR output and their translations.

That corpus is free, but its transcripts are the LDC's. A set's name says which it takes:

    <split>_oracle   lattice-oracle paths, which stand in for transcripts; needs nothing else
    <split>          the LDC's transcripts, for the Fisher splits
    <split>_fluent   the same, with the fluent translations of Salesky et al. (2018)
"""

import logging
from pathlib import Path
from typing import NamedTuple

from espnet_ext.config.conventions import ASR_TEXT
from espnet_ext.corpora import ldc_spanish
from espnet_ext.corpora.ldc_spanish import Turn
from espnet_ext.corpora.location import Location
from espnet_ext.data.datadir import DataDir
from espnet_ext.data.tables import read_sentences, require_ids, some
from espnet_ext.errors import UserError
from espnet_ext.files import canonical, read_lines

URL = "https://github.com/joshua-decoder/fisher-callhome-corpus/archive/refs/heads/master.tar.gz"
PARTS = {
    "ldc2010t04": "the LDC's Fisher Spanish transcripts",
    "fluent": "a copy of github.com/isl-mt/fluent-fisher",
}

_FISHER = ("fisher_train", "fisher_dev", "fisher_dev2", "fisher_test")
_CALLHOME = ("callhome_train", "callhome_devtest", "callhome_evltest")
_SETS = {
    **{f"{split}_oracle": (split, "oracle") for split in (*_FISHER[1:], *_CALLHOME)},
    **{split: (split, "ldc") for split in _FISHER},
    **{f"{split}_fluent": (split, "fluent") for split in _FISHER if split != "fisher_dev2"},
}
_NOTHING = ("None", "None.", "NONE")

log = logging.getLogger(__name__)


class _Segment(NamedTuple):
    call: str
    rows: list[int]
    """Of the call's transcript, from 1. They need not be adjacent."""
    place: str


class _Files(NamedTuple):
    mapping: Path
    aligned: dict[str, Path]
    """Our name -> a file with a line for each of the mapping's."""
    transcripts: dict[str, Path]
    fluent: list[Path]


def files(location: Location, name: str) -> list[Path]:
    found = _files(location, name)
    return [found.mapping, *found.aligned.values(), *found.transcripts.values(), *found.fluent]


def read(location: Location, name: str) -> DataDir:
    found = _files(location, name)
    segments = _read_mapping(found.mapping)
    texts = {}
    for ours, path in found.aligned.items():
        lines = read_lines(path)
        if not any(lines[len(segments) :]):  # blank lines after the last
            del lines[len(segments) :]
        if len(lines) != len(segments):
            raise UserError(
                f"{path} has {len(lines)} lines, and {found.mapping} has {len(segments)}. Restore "
                "the publisher's file: an editor may have dropped empty lines or split at a stray "
                "carriage return."
            )
        clean = canonical if path.parent.name == "ldc" else ldc_spanish.plain_words
        texts[ours] = dict(zip(segments, map(clean, lines), strict=True))
    if found.transcripts:
        calls = {call: ldc_spanish.read_turns(path) for call, path in found.transcripts.items()}
        turns = {key: _merged(segment, calls[segment.call]) for key, segment in segments.items()}
        texts["text.tc.es"] = {key: turn.text for key, turn in turns.items()}
    if found.fluent:
        spans = {key: (segments[key].call, turn) for key, turn in turns.items()}
        references = _fluent_references(found.fluent, spans, "train" in name)
        texts = {file: {key: text[key] for key in references[0]} for file, text in texts.items()}
        texts |= {f"text.tc.en.{n}": reference for n, reference in enumerate(references)}
    return DataDir({}, texts=texts)


def _files(location: Location, name: str) -> _Files:
    if name not in _SETS:
        raise UserError(f"Fisher-CALLHOME has no set '{name}', only {', '.join(_SETS)}.")
    (split, kind), corpus = _SETS[name], location.root / "corpus"
    mapping = location.root / "mapping" / split
    if not mapping.is_file():
        raise UserError(
            f"There is no {mapping}. Point --corpus, or FISHER_CALLHOME_CORPUS in db.sh, at a copy "
            "of fisher-callhome-corpus: the folder that holds mapping/ and corpus/."
        )
    aligned = {ASR_TEXT: corpus / "asr" / f"{split}.es"}
    several = split in _FISHER[1:]
    for n in [] if kind == "fluent" else [".0", ".1", ".2", ".3"] if several else [""]:
        aligned[f"text.tc.en{n}"] = corpus / "ldc" / f"{split}.en{n}"
    if kind == "oracle":
        return _Files(mapping, aligned | {"text.tc.es": corpus / kind / f"{split}.es"}, {}, [])
    calls = sorted({segment.call for segment in _read_mapping(mapping).values()})
    transcripts = ldc_spanish.transcript_files(_part(location, "ldc2010t04", name), calls)
    fluent = [
        _part(location, "fluent", name) / "ids" / f"{split.removeprefix('fisher_')}.cleaned_{n}"
        for n in (range(1 + several) if kind == "fluent" else ())
    ]
    return _Files(mapping, aligned, transcripts, fluent)


def _part(location: Location, part: str, name: str) -> Path:
    if part not in location.parts:
        raise UserError(
            f"The set '{name}' needs {PARTS[part]}. Pass --corpus.{part} DIR, "
            f"or set FISHER_{part.upper()} in egs2/TEMPLATE/db.sh."
        )
    return location.parts[part]


def _read_mapping(path: Path) -> dict[str, _Segment]:
    segments: dict[str, _Segment] = {}
    for number, line in enumerate(read_lines(path), 1):
        if not line:
            continue
        try:
            call, rows = line.split()
            segment = _Segment(call, [int(row) for row in rows.split("_")], f"{path}:{number}")
        except ValueError:
            raise UserError(
                f"{path}:{number}: expected 'call rows', as in 'sp_0085 5_7'. Restore the file."
            ) from None
        segments[f"{call}-{len(segments) + 1:06d}"] = segment
    if not segments:
        raise UserError(f"{path} is empty. Restore the publisher's file.")
    return segments


def _merged(segment: _Segment, turns: list[Turn]) -> Turn:
    if max(segment.rows) > len(turns):
        raise UserError(
            f"{segment.place}: {segment.call}.tdf has no row {max(segment.rows)}, only "
            f"{len(turns)}. Restore the LDC's file."
        )
    rows = [turns[row - 1] for row in segment.rows]
    return rows[0]._replace(end=rows[-1].end, text=canonical(" ".join(row.text for row in rows)))


def _fluent_references(
    paths: list[Path], spans: dict[str, tuple[str, Turn]], training: bool
) -> list[dict[str, str]]:
    """Join by the ids `<call>-<channel>-<start>-<end>`. Times may be rounded either way.

    `None` marks a segment with nothing left once made fluent, and becomes an empty translation.
    """
    tables = [read_sentences(path) for path in paths]
    for path, table in zip(paths[1:], tables[1:], strict=True):
        require_ids(path, table, tables[0], paths[0])
    unclaimed, theirs = set(tables[0]), dict[str, str]()
    for early, late in ((0, 0), (1, 0), (0, 1), (1, 1)):
        for key, (call, (channel, start, end, _)) in spans.items():
            name = f"{call}-{channel}-{int(start * 100) + early:06d}-{int(end * 100) + late:06d}"
            if key not in theirs and name in unclaimed:
                theirs[key] = name
                unclaimed.remove(name)
    if unclaimed:
        fault = f"{paths[0]}: the LDC's transcripts have no segment {some(sorted(unclaimed), 2)}"
        if not training or len(unclaimed) > len(theirs) / 20:
            raise UserError(f"{fault}. Check that both copies are unedited.")
        log.warning("%s. Training goes on without.", fault)
    return [
        {key: "" if table[name] in _NOTHING else table[name] for key, name in theirs.items()}
        for table in tables
    ]
