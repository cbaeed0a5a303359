"""File names and notations that several layers must agree on."""

from typing import Any, Literal

Side = Literal["src", "tgt"]

TEXT_FILES: dict[Side, str] = {"src": "src_text", "tgt": "text"}
WEIGHTS = "model.pth"


def hertz(rate: Any) -> Any:
    """Spell out ESPnet's ``16k``."""
    return rate.replace("k", "000") if isinstance(rate, str) else rate
