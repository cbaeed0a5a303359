"""A corpus as a manifest: a row for each utterance."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from espnet_ext.data.audio import Clip, Recording
from espnet_ext.data.media import AUDIO_SUFFIXES
from espnet_ext.errors import UserError, skippable
from espnet_ext.files import canonical
from espnet_ext.own_corpus.spreadsheet import Spreadsheet
from espnet_ext.own_corpus.utterances import UNSPLIT, Hints, Utterance, as_id, split_named

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d*[.,]?\d+|\d+\.)(?:[eE][-+]?\d\d?)?)")
_CHANNELS = {"0": 0, "1": 1, "a": 0, "b": 1, "left": 0, "right": 1, "": None}


def read(path: Path, hints: Hints, split: str = UNSPLIT) -> Iterator[Utterance]:
    sheet, base = Spreadsheet(path, hints), (hints.audio or path.parent).absolute()
    rows, counts = list(sheet.rows()), Counter[str]()
    if not rows:
        raise UserError(f"{path}: there are no rows below the header.")
    has_points = any("." in row.get(role, "") for _, row in rows for role in ("start", "end"))
    if not sheet.has_units and _seem_milliseconds([row for _, row in rows]):
        raise UserError(
            f"{path}: the times seem to be milliseconds. Say so in the headings, as in "
            "'start (ms)' and 'end (ms)', or else write 'start (s)'."
        )
    find = cache(lambda named: _find(base, named))

    def seconds(row: dict[str, str], role: str, place: str) -> float | None:
        if not (cell := row.get(role)):
            return None
        found, is_ms = _TIME.fullmatch(cell), role in sheet.in_milliseconds
        if not found or ((has_points or is_ms) and re.fullmatch(r"\d+,\d{3}", cell)):
            raise UserError(
                f"{place}: cannot read the {role} '{cell}'. Write seconds, as in 83.5, or "
                "0:01:23.5, with no separator of thousands."
            )
        hours, minutes, rest = (float((part or "0").replace(",", ".")) for part in found.groups())
        return rest / 1000 if is_ms and not found[2] else 3600 * hours + 60 * minutes + rest

    for place, row in rows:
        with skippable():
            if not row["audio"]:
                raise UserError(f"{place}: the row names no audio file. Add it, or delete the row.")
            audio, start, end = (
                find(row["audio"]),
                *(seconds(row, r, place) for r in ("start", "end")),
            )
            if start is not None and end is None and (length := seconds(row, "duration", place)):
                end = round(start + length, 6)
            if (start is None) != (end is None) and not (start == 0 or "end" not in row):
                raise UserError(f"{place}: the row has a start or an end. Give both, or neither.")
            if start and end is None:
                raise UserError(
                    f"{place}: '{sheet.headings['start']}' gives the row a start. Give an end or a "
                    "duration too, or name their column: --column end=HEADING."
                )
            if end is not None and end <= (start or 0):
                raise UserError(
                    f"{place}: the row runs from {start} to {end} s. Correct the times."
                )
            if (channel := row.get("channel", "").lower()) not in _CHANNELS:
                raise UserError(f"{place}: '{channel}' is no channel. Write 0 or 1, or A or B.")
            own = split_named(row["split"]) if "split" in row else split
            if own is None:
                raise UserError(
                    f"{place}: '{row['split']}' is no split. Write train, valid or test."
                )
            counts[audio.stem] += 1
            is_whole = end is None and counts[audio.stem] == 1
            numbered = audio.stem if is_whole else f"{audio.stem}-{counts[audio.stem]:04d}"
            yield Utterance(
                as_id(canonical(row.get("id") or numbered)),
                Clip(Recording(audio, place), start or 0.0, end, _CHANNELS[channel], place=place),
                canonical(row.get("transcript", "")),
                canonical(row["translation"]),
                canonical(row.get("speaker", "")),
                own,
            )


def _seem_milliseconds(rows: list[dict[str, str]]) -> bool:
    spans = [(row.get("start", ""), row["end"]) for row in rows if row.get("end")]
    return bool(spans) and all(
        start.isdecimal() and end.isdecimal() and float(end) - float(start) > 100
        for start, end in spans
    )


def _find(base: Path, named: str) -> Path:
    """Also as Windows writes folders, as macOS spells accents, and without its extension."""
    slashed = named.replace("\\", "/")
    spellings = [named, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))]
    candidates = (
        base / f"{name}{suffix}" for suffix in ("", *AUDIO_SUFFIXES) for name in spellings
    )
    return next((path for path in candidates if os.path.isfile(path)), base / named)  # noqa: PTH113
