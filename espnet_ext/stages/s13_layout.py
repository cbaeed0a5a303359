"""Stage 13: the rows and groups of columns that a table of the recipe stands for."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from espnet_ext.config import recipe as schema
from espnet_ext.stages.experiment import Experiment
from espnet_ext.stages.systems import Variant, variants


class Group(NamedTuple):
    """A table's columns for one test set and, if the table chooses them, one source."""

    heading: str
    data: str
    source: str | None

    @property
    def published_as(self) -> str:
        return ".".join(filter(None, [self.data, self.source]))


@dataclass(frozen=True)
class Layout:
    exp: Experiment
    table: schema.Table

    @cached_property
    def rows(self) -> list[Variant]:
        return [variant for system in self.table.systems for variant in variants(self.exp, system)]

    @cached_property
    def baseline(self) -> Variant | None:
        return variants(self.exp, self.table.baseline)[0] if self.table.baseline else None

    @cached_property
    def groups(self) -> list[Group]:
        sets = self.table.test_sets or self.exp.recipe.test_sets
        if not self.table.sources:
            return [Group(data, data, None) for data in sets]
        return [
            Group(heading if len(sets) == 1 else f"{data}, {heading}", data, source)
            for data in sets
            for source, heading in self.table.sources.items()
        ]

    @cached_property
    def learnt(self) -> dict[tuple[str, str], dict[str, bool]]:
        """Each ASR output that a row's model trained on, and its training set -> the sets whose
        WER is given, with whether they were decoded for training"""
        models = self.exp.recipe.models
        pairs = ((models[row.system.model].source, row.exp.recipe.train_set) for row in self.rows)
        return {
            (source, data): {data: True} | {g.data: False for g in self.groups if g.data != data}
            for source, data in pairs
            if source != schema.GOLD
        }
