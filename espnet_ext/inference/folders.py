"""The files of a trained model: one of our experiment folders, or stock ESPnet's."""

import json
import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from espnet_ext.config.conventions import STAMP, WEIGHTS
from espnet_ext.errors import UserError
from espnet_ext.files import read_text

_WEIGHT_PATTERNS = (
    WEIGHTS,
    "valid.acc.ave.pth",
    "*.ave.pth",
    "*.ave_*best.pth",
    "*.best.pth",
    "*.pth",
)
_PRETRAINING = "new_quantizer"  # a setting of that task alone

log = logging.getLogger(__name__)


class SourceText(NamedTuple):
    lang: str
    case: str


@dataclass(frozen=True)
class ModelFiles:
    config_path: Path
    weights: Path
    versions: tuple[int, int]
    """The two files' times, so that a rewritten model is another model."""

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            config = yaml.safe_load(read_text(self.config_path))
        except yaml.YAMLError:
            config = None
        if not isinstance(config, dict) or not (
            isinstance(config.get("token_list"), list) or _PRETRAINING in config
        ):
            raise UserError(f"{self.config_path} is not the config.yaml that training writes.")
        return config

    @property
    def task(self) -> str:
        if _PRETRAINING in self.config:
            return "pretrain"
        if "src_token_list" in self.config:
            return "mt" if self.config.get("frontend") == "embed" else "st"
        return "lm" if "lm" in self.config else "asr"

    @cached_property
    def source(self) -> SourceText | None:
        """What the recipe recorded of the source text. Stock ESPnet records nothing."""
        stamp = self.config_path.with_name(STAMP)
        steps = json.loads(read_text(stamp))["lineage"].values() if stamp.exists() else ()
        return next(
            (SourceText(s["src.lang"], s["src.case"]) for s in steps if "src.case" in s), None
        )

    def find(self, named: str) -> Path:
        """Find a file that the config names, also if the model has moved since.

        Our models hold their own copy. Stock ESPnet's paths start at the recipe, a parent folder.
        """
        path, folder = Path(named), self.config_path.parent
        below = (base / path for base in (folder, *folder.parents))
        for candidate in (folder / path.name, *below, path):
            if candidate.is_file():
                return candidate
        raise UserError(f"{self.config_path} names {named}, which is missing. Copy it to {folder}.")


def locate(path: Path, config: Path | None = None) -> ModelFiles:
    """`path` is a model's folder, its config or a weights file in it."""
    if not path.exists():
        raise UserError(f"There is no model at {path}. Give a folder such as exp/multi_decoder.")
    folder = path if path.is_dir() else path.parent
    config = config or (path if path.suffix == ".yaml" else folder / "config.yaml")
    if not config.is_file():
        raise UserError(f"There is no {config}. A model is a folder with config.yaml and weights.")
    weights = _find_weights(folder) if path in (folder, config) else path
    versions = config.stat().st_mtime_ns, weights.stat().st_mtime_ns
    return ModelFiles(config.parent.resolve() / config.name, weights.resolve(), versions)


def _find_weights(folder: Path) -> Path:
    for pattern in _WEIGHT_PATTERNS:
        found = sorted(path for path in folder.glob(pattern) if path.is_file())
        if len(found) > 1:
            names = ", ".join(path.name for path in found)
            raise UserError(f"{folder} has several weights ({names}). Give the path of one.")
        if found:
            if pattern != WEIGHTS:
                log.info("Using the weights %s.", found[0])
            return found[0]
    raise UserError(f"{folder} has no weights (*.pth). Has its training finished?")
