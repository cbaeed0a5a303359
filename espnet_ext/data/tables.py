"""Kaldi's ``id value`` files."""

import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from espnet_ext.errors import UserError
from espnet_ext.files import canonical, read_lines, write_text


class Row(NamedTuple):
    value: str
    place: str  # file:line


def read_rows(path: Path) -> dict[str, Row]:
    """Read ``id value`` lines in file order. A value may be empty; an id may not repeat."""
    rows: dict[str, Row] = {}
    for number, line in enumerate(read_lines(path), 1):
        # Files joined with `cat` carry a byte-order mark at each seam.
        fields = line.lstrip("\ufeff").split(maxsplit=1)
        if not fields:
            continue
        key, place = unicodedata.normalize("NFC", fields[0]), f"{path}:{number}"
        if key in rows:
            raise UserError(
                f"{place}: the id '{key}' is already at {rows[key].place}. "
                "Each line must start with an id of its own."
            )
        rows[key] = Row("".join(fields[1:]), place)
    return rows


def read_sentences(path: Path) -> dict[str, str]:
    return {key: canonical(row.value) for key, row in read_rows(path).items()}


def write_table(path: Path, values: Mapping[str, object]) -> None:
    write_text(path, "".join(f"{key} {values[key]}".rstrip() + "\n" for key in sorted(values)))


def require_ids(path: Path, found: Collection[str], wanted: Collection[str], source: Path) -> None:
    """Stop unless `path` has a line for every id of `source`."""
    missing = sorted(set(wanted) - set(found))
    if missing:
        raise UserError(
            f"{path}: no line for {some(missing)}, which {source} has. "
            "Add the line (the id alone means empty text), or remove the id from both files."
        )


def some(names: Collection[str], limit: int = 5) -> str:
    """List the first few of many names."""
    shown = ", ".join(f"'{name}'" for name in list(names)[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"
