"""From a recipe and its options to steps, and to running them."""

from collections.abc import Iterable, Iterator

from espnet_ext.config.grids import spread
from espnet_ext.config.links import ancestry
from espnet_ext.config.recipe import Recipe, Table
from espnet_ext.corpora.download import download
from espnet_ext.errors import UserError
from espnet_ext.pipeline import runner
from espnet_ext.pipeline.step import Step
from espnet_ext.stages import s01_data, s07_lm, s08_perplexity, s09_ngram, s11_train, s13_tables
from espnet_ext.stages.experiment import Experiment


def plan(exp: Experiment) -> tuple[list[Step], list[Step]]:
    """Return every step in order, and the steps that make tables."""
    recipe, options = exp.recipe, exp.options
    tables = {name: recipe.tables[name] for name in options.table}
    goals = [s11_train.step(exp, m) for name in options.models for m in spread(recipe, name)]
    if options.systems:
        tables["selected"] = Table(systems=options.systems)
    if not (tables or goals):
        tables = {name: table for name, table in recipe.tables.items() if not table.on_request}
        shown = {system for table in recipe.tables.values() for system in table.systems}
        if rest := [system for system in recipe.systems if system not in shown]:
            tables["other_systems" if tables else "results"] = Table(systems=rest)
        used = _used_by(recipe, shown)
        goals += [s07_lm.step(exp, name) for name in recipe.neural_lms if name not in used]
        goals += [s09_ngram.step(exp, name) for name in recipe.ngrams if name not in used]
        goals += [
            s11_train.step(exp, name)
            for name, model in recipe.models.items()
            if name not in used and not (model.grid or model.on_request)
        ]
    table_steps = [s13_tables.step(exp, name, table) for name, table in tables.items()]
    needed = runner.in_order(goals + table_steps)
    lms = [step.name for step in needed if step.stage == 7 and step.name in recipe.neural_lms]
    return runner.in_order(needed + [s08_perplexity.step(exp, lm) for lm in lms]), table_steps


def _used_by(recipe: Recipe, systems: Iterable[str]) -> set[str]:
    """The models and LMs that are left to these systems' tables to ask for."""
    models = ancestry(recipe, (recipe.systems[name].model for name in systems))
    lms = {lm for name in systems for lm in recipe.systems[name].lms}
    return {*lms, *models, *(each for model in models for each in spread(recipe, model))}


def run(exp: Experiment) -> Iterator[str]:
    """Do what the options ask, and yield what is to be printed."""
    options = exp.options
    stages = set(range(options.stage, options.stop_stage + 1))
    stages = (stages & set(options.stages)) - set(options.skip_stages)
    steps, tables = plan(exp)
    awaited = s01_data.downloads(exp, steps)
    if options.dry_run:
        yield from (f"stage  1  run   download {each.url}" for each in awaited)
        yield from runner.describe(steps, stages)
        return
    if awaited:
        if 1 not in stages:
            option = awaited[0].option
            raise UserError(
                f"There is no corpus. Pass {option} DIR, or run stage 1 to download it."
            )
        for each in awaited:
            download(*each)
        yield from run(Experiment(exp.folder, exp.recipe, options))
        return
    exp.digests.save()
    runner.run(steps, stages)
    if 13 in stages and tables:
        yield (tables[0].folder / s13_tables.EXAMPLES).read_text(encoding="utf-8")
        for table in tables:
            yield (table.folder / f"{s13_tables.TABLE}.md").read_text(encoding="utf-8")
            yield f"As Markdown, CSV and LaTeX, with any plots: {table.link}\n"
