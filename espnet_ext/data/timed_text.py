"""Timed transcripts and translations, as tab-separated text, JSON and subtitles."""

import html
import json
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from espnet_ext.errors import UserError
from espnet_ext.files import canonical, read_lines, read_text

_HAS_TIMES = re.compile(r"\t|^\W?\d+[.,]\d+\W+\d+[.,]\d")
_LINE_WIDTH = 42
_JOINER = "\u2060"


@dataclass(frozen=True)
class Segment:
    start: float
    end: float
    """In seconds."""
    transcript: str | None = None
    translation: str | None = None
    """None if the model gives no such text."""
    speaker: str | None = None


def to_text(segments: Sequence[Segment]) -> str:
    return "".join(
        f"{each.start:.3f}\t{each.end:.3f}\t{each.transcript or ''}\t{each.translation or ''}\n"
        for each in segments
    )


def to_srt(segments: Sequence[Segment], sides: Sequence[str]) -> str:
    """SRT has no escapes. An invisible joiner keeps a player from taking text for a tag."""
    cues = (
        f"{number}\n{times.replace('.', ',')}\n"
        f"{text.replace('<', '<' + _JOINER).replace('{', '{' + _JOINER)}\n\n"
        for number, (times, text) in enumerate(_cues(segments, sides), 1)
    )
    return "".join(cues)


def to_vtt(segments: Sequence[Segment], sides: Sequence[str]) -> str:
    cues = (
        f"{times}\n{html.escape(text, quote=False)}\n\n" for times, text in _cues(segments, sides)
    )
    return "WEBVTT\n\n" + "".join(cues)


def _cues(segments: Sequence[Segment], sides: Sequence[str]) -> Iterator[tuple[str, str]]:
    for each in segments:
        texts = (getattr(each, side) or "" for side in sides)
        if lines := [
            line
            for text in texts
            for line in textwrap.wrap(text, _LINE_WIDTH, break_on_hyphens=False)
        ]:
            yield f"{_clock(each.start)} --> {_clock(each.end)}", "\n".join(lines)


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"


def read_json(path: Path) -> list[Segment]:
    try:
        entries = json.loads(read_text(path))["segments"]
        return [
            _timed(each["start"], each["end"], each["transcript"] or "", each.get("speaker"))
            for each in entries
        ]
    except json.JSONDecodeError as error:
        raise UserError(f"{path}:{error.lineno}: {error.msg}. Correct the JSON.") from None
    except (LookupError, TypeError, ValueError):
        raise UserError(
            f"{path}: expected 'segments', each with a start, a later end and a transcript."
        ) from None


def read_text_form(path: Path) -> list[Segment] | str:
    """The rows that `to_text` wrote, or else the text of a file without times."""
    lines = {n: line for n, line in enumerate(read_lines(path, strip=False), 1) if line.strip()}
    if not any(_HAS_TIMES.search(line.strip()) for line in lines.values()):
        return canonical(" ".join(lines.values()))
    segments = []
    for number, line in lines.items():
        try:
            start, end, *texts = line.split("\t")
            segments.append(
                _timed(start.replace(",", "."), end.replace(",", "."), "".join(texts[:1]))
            )
        except ValueError:
            raise UserError(
                f"{path}:{number}: expected a start, a later end and a transcript, between tabs."
            ) from None
    return segments


def _timed(start: str, end: str, transcript: str, speaker: str | None = None) -> Segment:
    if not 0 <= float(start) <= float(end) < math.inf:
        raise ValueError
    return Segment(
        float(start), float(end), canonical(transcript), speaker=speaker and str(speaker)
    )
