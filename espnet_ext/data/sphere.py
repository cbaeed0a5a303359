"""Shorten-compressed NIST SPHERE, as on the LDC's older discs, which libsndfile cannot read."""

import re
import shutil
from pathlib import Path

from espnet_ext.errors import MissingTool

_HEADER_BYTES = 1024
_SIZES = ("sample_count", "sample_rate", "channel_count")


def shortened(path: Path) -> tuple[tuple[int, ...], list[str]] | None:
    """Such a file's frames, rate and channels, and the command that writes it out as WAV."""
    with path.open("rb") as file:
        head = file.read(_HEADER_BYTES).decode("latin-1")
    if not head.startswith("NIST_1A"):
        return None
    fields = dict(re.findall(r"^(\w+) -\w+ (\S+)", head, re.MULTILINE))
    coding = fields.get("sample_coding", "")
    if "shorten" not in coding or not all(fields.get(key, "").isdecimal() for key in _SIZES):
        return None
    return tuple(int(fields[key]) for key in _SIZES), _command(str(path.absolute()), coding)


def _command(path: str, coding: str) -> list[str]:
    if shutil.which("sph2pipe"):
        return ["sph2pipe", "-f", "wav", "-p", path]
    is_linear = coding.startswith("pcm")
    if is_linear and shutil.which("ffmpeg"):
        return ["ffmpeg", "-v", "error", "-xerror", "-i", path, "-f", "wav", "-"]
    raise MissingTool(
        f"{path} is shorten-compressed SPHERE ({coding}). Put sph2pipe on the PATH: build it "
        "from github.com/burrmill/sph2pipe, or take Kaldi's or ESPnet's. "
        + ("ffmpeg will do too." if is_linear else "ffmpeg cannot decode this coding.")
    )
