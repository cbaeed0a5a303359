"""Opening a trained model: one of our experiment folders, or stock ESPnet's."""

import argparse
import logging
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import yaml

from espnet_ext.data.tokens import Tokenizer
from espnet_ext.errors import UserError
from espnet_ext.files import read_text
from espnet_ext.nets.faster import speed_up
from espnet_ext.tasks.classes import TASKS, require_searchable

_WEIGHTS = ("model.pth", "valid.acc.ave.pth", "*.ave.pth", "*.ave_*best.pth", "*.best.pth", "*.pth")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    task: str
    model: Any
    config: dict[str, Any]
    folder: Path

    @property
    def rate(self) -> int:
        return int(str(self.config["frontend_conf"].get("fs", 16000)).replace("k", "000"))

    def tokenizer(self, prefix: str = "") -> Tokenizer:
        """The prefix ``src_`` picks the source side of an ST model."""
        kind, tokens = self.config[f"{prefix}token_type"], self.config[f"{prefix}token_list"]
        if kind not in ("bpe", "char", "word"):
            raise UserError(f"{self.folder}: {prefix}token_type '{kind}' is not bpe, char or word.")
        pieces = _find(self.config[f"{prefix}bpemodel"], self.folder) if kind == "bpe" else None
        return Tokenizer(kind, tokens, pieces)


def load_model(path: Path, device: str, config: Path | None = None) -> Trained:
    """`path` is a model's folder, or a weights file in it."""
    if not path.exists():
        raise UserError(f"There is no model at {path}. Check the path.")
    folder = path if path.is_dir() else path.parent
    config = config or folder / "config.yaml"
    if not config.is_file():
        raise UserError(f"There is no {config}. A model is a folder with config.yaml and weights.")
    weights = (_find_weights(folder) if path.is_dir() else path).resolve()
    versions = weights.stat().st_mtime_ns, config.stat().st_mtime_ns
    return _load(config.parent.resolve() / config.name, weights, device, versions)


@lru_cache(maxsize=4)  # a recipe decodes with one model and its LMs many times
def _load(config_path: Path, weights: Path, device: str, _versions: object) -> Trained:
    try:
        config = yaml.safe_load(read_text(config_path))
        task = "lm" if "lm" in config else "st" if "src_token_list" in config else "asr"
        args = argparse.Namespace(**config | {"init": None})
        if config.get("normalize") == "global_mvn":
            stats = _find(config["normalize_conf"]["stats_file"], config_path.parent)
            args.normalize_conf = config["normalize_conf"] | {"stats_file": stats}
        model = TASKS[task].build_model(args)
        require_searchable(model)
    except UserError:
        raise
    except Exception as error:  # ESPnet's constructors raise every kind of exception
        raise UserError(
            f"{config_path}: cannot build this model: {error}. "
            "It must be the config.yaml that training an ESPnet ST, ASR or LM model wrote."
        ) from None
    try:
        state = torch.load(weights, map_location="cpu", weights_only=True)
    except Exception:  # and so does a damaged archive
        raise UserError(
            f"{weights} is damaged, or holds more than weights. Copy it again."
        ) from None
    try:
        model.load_state_dict(state, strict=True)
    except (RuntimeError, TypeError) as error:
        cause = " ".join(str(error).split())[:400]
        raise UserError(f"{weights} does not fit {config_path}. {cause}") from None
    speed_up(model, fused_attention=True)
    return Trained(task, model.to(device).eval().requires_grad_(False), config, config_path.parent)


def _find_weights(folder: Path) -> Path:
    for pattern in _WEIGHTS:
        found = sorted(path for path in folder.glob(pattern) if path.is_file())
        if len(found) > 1:
            names = ", ".join(path.name for path in found)
            raise UserError(f"{folder} has several weights ({names}). Give the path of one.")
        if found:
            if pattern != _WEIGHTS[0]:
                log.info("Using the weights %s.", found[0])
            return found[0]
    raise UserError(f"{folder} has no weights (*.pth). Has its training finished?")


def _find(named: str, folder: Path) -> Path:
    """Find a file that a config names, also if the model has moved since.

    Our models hold their own copy. Stock ESPnet's paths start at the recipe, a parent folder.
    """
    path = Path(named)
    for candidate in (
        folder / path.name,
        *(base / path for base in (folder, *folder.parents)),
        path,
    ):
        if candidate.is_file():
            return candidate
    raise UserError(f"{folder}/config.yaml names {named}, which is missing. Copy it to {folder}.")
