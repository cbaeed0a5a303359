"""The rows of a CSV or TSV file, as spreadsheets save it, by the columns that we know."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from espnet_ext.errors import UserError, fault
from espnet_ext.files import read_text
from espnet_ext.own_corpus.utterances import Hints

LARGEST_MB = 500
COLUMNS = {
    "audio": "audio audiofile audiofilepath audiopath path file filename filepath wav recording",
    "translation": "translation tgttext tgt target targettext",
    "transcript": "transcript transcription srctext src source sourcetext sentence",
    "start": "start starttime begin begintime tmin onset offset",
    "end": "end endtime stop tmax",
    "duration": "duration length",
    "speaker": "speaker speakerid spk clientid",
    "id": "id uttid utteranceid",
    "split": "split set subset partition",
    "channel": "channel",
}
"""Of several headings that fit, the first here wins."""
_TITLE_ROWS = 30
_UNIT = re.compile(
    r"[\s_(\[-]+(?:in[\s_])?(ms|msec|milliseconds|s|secs?|seconds|ss\.msec|hh:mm:ss\.ms)[)\]]?$"
)


class Spreadsheet:
    def __init__(self, path: Path, hints: Hints) -> None:
        if path.stat().st_size > LARGEST_MB * 10**6:
            raise UserError(
                f"{path} is over {LARGEST_MB} MB. Write Kaldi data directories instead."
            )
        self._path, self._hints, self._text = path, hints, read_text(path)
        self._separator, self._line, self._header = self._find_header()
        self.columns = self._columns(self._header)
        headings = {role: self._header[index] for role, index in self.columns.items()}
        for heading in headings.values():
            if [_plain(cell) for cell in self._header].count(_plain(heading)) > 1:
                raise UserError(
                    f"{path}:{self._line}: two columns are called '{heading}'. Rename one."
                )
        units = {role: _UNIT.search(heading.lower().strip()) for role, heading in headings.items()}
        self.in_milliseconds = {role for role, unit in units.items() if unit and unit[1][0] == "m"}
        self.headings, self.has_units = headings, any(units.values())

    def rows(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Each row's place and cells."""
        width = max(index for index, cell in enumerate(self._header) if cell.strip()) + 1
        for line, cells in self._parse():
            if line <= self._line or cells == self._header or not "".join(cells).strip():
                continue
            place, cells = f"{self._path}:{line}", cells + [""] * (width - len(cells))
            if "".join(cells[max(width, len(self._header)) :]).strip():
                fault(
                    f"{place}: the row has more cells than the header. Put text that holds "
                    f"{self._separator!r} in double quotes."
                )
            else:
                yield place, {role: cells[index].strip() for role, index in self.columns.items()}

    def _parse(self) -> list[tuple[int, list[str]]]:
        """A spreadsheet quotes cells. Other tools' TSV files have quotes that are just text."""
        rows, line = [], 1
        reader = self._reader(self._separator, strict=True)
        try:
            for cells in reader:
                if self._separator == "\t" and "\t" in "".join(cells):
                    raise csv.Error
                rows.append((line, cells))
                line = reader.line_num + 1
        except csv.Error:
            if self._separator != "\t":
                raise UserError(
                    f"{self._path}:{line}: a quote is not closed, or text follows it. Put the "
                    'whole cell in quotes, and write each quote within it as "".'
                ) from None
            lines = self._text.replace("\r", " ").split("\n")
            return [(number, text.split("\t")) for number, text in enumerate(lines, 1)]
        return rows

    def _reader(self, separator: str, strict: bool = False) -> Any:
        # A carriage return in mid-line is a space, unless lines end in nothing else.
        text = re.sub("\r(?!\n)", " ", self._text) if "\n" in self._text else self._text
        file = io.StringIO(text, newline="")
        spaced = separator != "\t"
        return csv.reader(file, delimiter=separator, strict=strict, skipinitialspace=spaced)

    def _find_header(self) -> tuple[str, int, list[str]]:
        nearest: tuple[int, int, list[str]] = (0, 1, [])
        for separator in "\t;,|":
            reader = self._reader(separator)
            try:
                for cells in islice(reader, _TITLE_ROWS):
                    found = self._columns(cells)
                    if found.keys() >= {"audio", "translation", *self._hints.columns}:
                        return separator, reader.line_num, cells
                    nearest = max(nearest, (len(found), reader.line_num, cells), key=lambda n: n[0])
            except csv.Error:
                continue
        _, line, cells = nearest
        lacking = {"audio", "translation", *self._hints.columns} - self._columns(cells).keys()
        raise UserError(
            f"{self._path}:{line}: found no column for {' or '.join(sorted(lacking))}"
            + (f" among {', '.join(filter(None, cells))}" if cells else "")
            + ". Add a header row such as 'audio,transcript,translation', or name the column: "
            f"--column {max(lacking)}=HEADING."
        )

    def _columns(self, cells: list[str]) -> dict[str, int]:
        headings, hints = [_plain(cell) for cell in cells], self._hints
        names = {role: names.split() for role, names in COLUMNS.items()}
        names["transcript"].insert(0, _plain(hints.src_lang))
        names["translation"].insert(0, _plain(hints.tgt_lang))
        names["end"] += ["offset"] * ("onset" in headings)
        found: dict[str, int] = {}
        given = {role: [_plain(heading)] for role, heading in hints.columns.items()}
        for role, wanted in (given | {r: n for r, n in names.items() if r not in given}).items():
            indexes = (headings.index(name) for name in wanted if name in headings)
            if (index := next((i for i in indexes if i not in found.values()), None)) is not None:
                found[role] = index
        sides = {"transcript", "translation"} - found.keys()
        if len(sides) == 1 and "text" in headings and headings.index("text") not in found.values():
            found[sides.pop()] = headings.index("text")
        return found


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", _UNIT.sub("", heading.lower().strip()))
