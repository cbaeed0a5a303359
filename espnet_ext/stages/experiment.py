"""What every stage plans from: a recipe, its options and its config files."""

import os
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from espnet_ext.config.links import with_setup
from espnet_ext.config.reading import merge, parse_args, read_yaml
from espnet_ext.config.recipe import Recipe
from espnet_ext.config.run import Options
from espnet_ext.corpora import CORPORA, Corpus
from espnet_ext.corpora.location import Location
from espnet_ext.errors import UserError
from espnet_ext.pipeline.digests import Digests
from espnet_ext.stages.folds import Fold


@dataclass(eq=False)  # hashed by identity: the stages cache their steps on it
class Experiment:
    folder: Path
    recipe: Recipe
    options: Options
    setup: str | None = None
    fold: Fold | None = None
    """If set, training is without that fold."""
    parent: "Experiment | None" = None

    @property
    def whole(self) -> "Experiment":
        """The recipe as written, with no setup or fold."""
        return self.parent or self

    def of(self, name: str) -> "Experiment":
        """The recipe as a model or LM sees it, under its setup."""
        recipe = self.recipe
        return _derived(
            self.whole,
            {**recipe.models, **recipe.neural_lms, **recipe.ngrams}[name].setup,
            self.fold,
        )

    def without(self, fold: Fold) -> "Experiment":
        return _derived(self.whole, self.setup, fold)

    def suffix(self, *settings: str) -> str:
        """For the name of a step that a setup has its own of, if it changes one of `settings`."""
        changed = self.recipe.setups[self.setup] if self.setup else {}
        return f"_{self.setup}" if changed.keys() & set(settings) else ""

    def named(self, name: str) -> str:
        """The name of a step that each fold has its own of."""
        is_folded = self.fold and self.recipe.train_set == self.fold.rest
        return name + self.fold.tag if self.fold and is_folded else name

    @cached_property
    def digests(self) -> Digests:
        return (
            self.parent.digests if self.parent else Digests(self.options.dumpdir / ".digests.json")
        )

    @property
    def corpus(self) -> Corpus:
        if self.recipe.corpus_type not in CORPORA:
            raise UserError(
                f"{self.folder / 'recipe.yaml'}: corpus_type is '{self.recipe.corpus_type}', "
                f"not one of {', '.join(CORPORA)}."
            )
        return CORPORA[self.recipe.corpus_type]

    @cached_property
    def corpus_root(self) -> Path:
        if self.recipe.corpus is not None:
            return (self.folder / self.recipe.corpus).resolve()
        if self.corpus.URL is None:
            raise UserError("No corpus is named. Pass --corpus DIR, or set it in recipe.yaml.")
        return self.folder / "downloads" / self.recipe.corpus_type

    @cached_property
    def corpus_location(self) -> Location:
        for name in sorted(self.recipe.corpus_parts.keys() - self.corpus.PARTS.keys()):
            known = ", ".join(self.corpus.PARTS) or "none"
            raise UserError(f"This corpus has no part '{name}'. Its parts are: {known}.")
        parts = {name: self.folder / path for name, path in self.recipe.corpus_parts.items()}
        return Location(self.corpus_root, parts, self.options.allow_pipes)

    @property
    def awaits_download(self) -> bool:
        return self.recipe.corpus is None and not self.corpus_root.exists()

    @property
    def device(self) -> str:
        return "cuda" if self.options.ngpu else "cpu"

    def input_file(self, named: str | Path) -> Path:
        """A file that a config names. Its digest is taken now, so it must not change under us."""
        path, recipe = Path(os.path.normpath(self.folder / named)), self.recipe
        for name in (*recipe.models, *recipe.neural_lms, *recipe.ngrams):
            if any(
                p.name == name and p.parent.resolve() == self.options.expdir.resolve()
                for p in path.parents
            ):
                raise UserError(
                    f"{named} goes through a link that moves when '{name}' is made again. In "
                    f"recipe.yaml, write 'init: {name}' or 'lms: [{name}]' to follow it; "
                    f"or name one {name}-<key> folder."
                )
        return path.resolve()

    def checkpoint(self, named: str) -> tuple[str, str]:
        """A pretrained model's hub name or folder, and the same as it enters a key."""
        if not (self.folder / named).is_dir() and Path(named).is_dir():  # as `transformers` would
            named = str(Path(named).resolve())
        if (self.folder / named).is_dir():
            folder = self.input_file(named)
            files = sorted(p for p in folder.iterdir() if p.is_file() and p.name[0] != ".")
            return str(folder), self.digests.of(files, named=True)
        if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", named):
            raise UserError(
                f"The checkpoint '{named}' is neither a folder nor a hub name. Correct it."
            )
        return named, named

    def training_config(
        self, name: str, task: str, own: Path | None, args: dict[str, Any]
    ) -> tuple[dict[str, Any], str]:
        """Return a model's settings, and where they come from, for messages."""
        path = own or getattr(self.recipe, f"{task}_config")
        if path is None:
            raise UserError(
                f"{self.folder / 'recipe.yaml'}: '{name}' has no config. "
                f"Give it one, or set {task}_config."
            )
        path = (self.folder / path).resolve()
        changes = merge(parse_args(getattr(self.options, f"{task}_args")), args)
        place = f"{path} with the arguments for '{name}'" if changes else str(path)
        return merge(read_yaml(path), changes), place


@cache
def _derived(whole: Experiment, setup: str | None, fold: Fold | None) -> Experiment:
    if setup is None and fold is None:
        return whole
    recipe = with_setup(whole.recipe, setup) if setup else whole.recipe
    if fold and recipe.train_set == fold.whole:
        recipe = recipe.model_copy(update={"train_set": fold.rest})
    return Experiment(whole.folder, recipe, whole.options, setup, fold, whole)
