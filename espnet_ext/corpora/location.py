"""Where a user's copy of a corpus is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Location:
    root: Path
    parts: Mapping[str, Path] = field(default_factory=dict)
    """The folders that come from other publishers, by the names in the corpus's `PARTS`."""
    allow_pipes: bool = False
