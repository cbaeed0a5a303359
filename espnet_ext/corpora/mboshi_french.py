"""Mboshi-French (Godard et al. 2018): 4.5 hours of Mboshi, transcribed and translated.

Under the published protocol `dev` is the test set, and 100 training clips are held out for
validation. Ours are every 46th in sorted order, which covers all three speakers.
"""

import html
import os
import re
from pathlib import Path

from espnet_ext.corpora.location import Location
from espnet_ext.data.audio import Clip, Recording
from espnet_ext.data.datadir import DataDir
from espnet_ext.errors import UserError
from espnet_ext.files import canonical, read_text

URL = "https://github.com/besacier/mboshi-french-parallel-corpus/archive/refs/heads/master.tar.gz"
PARTS: dict[str, str] = {}

_FOLDERS = {"train": "train", "valid": "train", "dev": "dev"}
_VALID = slice(0, 4600, 46)
_TEXTS = {
    "text.tc.mb": ".mb",
    "text.lc.rm.mb": ".mb.cleaned",
    "text.tc.fr": ".fr",
    "text.lc.rm.fr": ".fr.cleaned.noPunct",
}


def files(location: Location, name: str) -> list[Path]:
    folder, keys = _clips_of(location.root, name)
    return [folder / f"{key}{suffix}" for key in keys for suffix in (".wav", *_TEXTS.values())]


def read(location: Location, name: str) -> DataDir:
    folder, keys = _clips_of(location.root, name)
    return DataDir(
        clips={key: Clip(Recording(folder / f"{key}.wav", str(folder))) for key in keys},
        speakers={key: key.split("_")[0] for key in keys},
        texts={
            file: {key: _sentence(folder / f"{key}{suffix}") for key in keys}
            for file, suffix in _TEXTS.items()
        },
    )


def _sentence(path: Path) -> str:
    """Undo Moses' ``l&apos; homme``, which would inflate BLEU, to give ``l'homme``."""
    text = html.unescape(canonical(read_text(path)).replace("&apos; ", "'"))
    # A dozen marks are left in the publisher's unpunctuated files. Their hyphens are spelling.
    return canonical(re.sub("[:;=]", "", text) if path.suffix == ".noPunct" else text)


def _clips_of(root: Path, name: str) -> tuple[Path, list[str]]:
    if name not in _FOLDERS:
        raise UserError(f"Mboshi-French has no set '{name}', only {', '.join(_FOLDERS)}.")
    split = root if root.name == "full_corpus_newsplit" else root / "full_corpus_newsplit"
    folder = split / _FOLDERS[name]
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    # By any of its files, so that a clip that lacks one is an error rather than left out.
    keys = sorted(
        {n.rsplit(".", 1)[0] for n in names if n.endswith((".wav", ".mb", ".fr")) and n[0] != "."}
    )
    if not keys:
        raise UserError(
            f"{root} is not the Mboshi-French corpus. Point --corpus, or MBOSHI_FRENCH in db.sh, "
            "at the folder that holds full_corpus_newsplit/{train,dev}/<id>.wav."
        )
    if name == "valid":
        return folder, keys[_VALID]
    if name == "train":
        del keys[_VALID]
    return folder, keys
