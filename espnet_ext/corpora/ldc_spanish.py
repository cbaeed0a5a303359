"""The LDC's transcripts of Fisher Spanish (LDC2010T04): a tab-separated file for each call."""

import re
from pathlib import Path
from typing import NamedTuple

from espnet_ext.errors import UserError
from espnet_ext.files import canonical, read_lines

# What Post et al. remove: tags, noises and comments, and the marks around doubtful words.
_MARKUP = re.compile(r"<[^>]*>|\{[^}]*\}|\[[^\]]*\]|[()+*/#]")
_FOLDERS = ("data/transcripts", "fisher_spa_tr/data/transcripts", ".")


class Turn(NamedTuple):
    channel: str
    start: float
    end: float
    text: str


def plain_words(text: str) -> str:
    return canonical(_MARKUP.sub("", text))


def transcript_files(root: Path, calls: list[str]) -> dict[str, Path]:
    folder = next((root / name for name in _FOLDERS if any((root / name).glob("*.tdf"))), None)
    if folder is None:
        raise UserError(
            f"{root} is not LDC2010T04. Name the folder that holds data/transcripts/<call>.tdf."
        )
    return {call: folder / f"{call}.tdf" for call in calls}


def read_turns(path: Path) -> list[Turn]:
    """Every row below the header, in file order: the mappings count them."""
    turns = []
    for number, line in enumerate(read_lines(path), 1):
        if line.startswith(("file;unicode", ";;")):
            continue
        if not line:  # a row too, to the script that made the mappings
            turns.append(Turn("A", 0.0, 0.0, ""))
            continue
        cells = line.split("\t")
        try:
            channel = {"0": "A", "1": "B"}[cells[1]]
            text = plain_words("".join(cells[7:8]))
            turns.append(Turn(channel, float(cells[2]), float(cells[3]), text))
        except (KeyError, IndexError, ValueError):
            raise UserError(
                f"{path}:{number}: expected file, channel, start and end, separated by tabs. "
                "Restore the LDC's file."
            ) from None
    return turns
