"""Stage 13: tables, plots and examples."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from espnet_ext.config import recipe as schema
from espnet_ext.config.conventions import Side
from espnet_ext.files import write_text
from espnet_ext.pipeline.step import Step
from espnet_ext.report.tables import Column, Row, Table, write_table
from espnet_ext.stages import s01_data, s12_decode, s13_score, sources
from espnet_ext.stages.experiment import Experiment
from espnet_ext.stages.s13_score import METRICS, hypotheses
from espnet_ext.stages.systems import Variant, reading, variants

TABLE, EXAMPLES = "table", "examples.txt"

_EXAMPLE_COUNT = 3


class _Group(NamedTuple):
    """A table's columns for one test set and, if the table chooses them, one source."""

    heading: str
    data: str
    source: str | None

    @property
    def published_as(self) -> str:
        return ".".join(filter(None, [self.data, self.source]))


def step(exp: Experiment, name: str, table: schema.Table) -> Step:
    rows = [variant for system in table.systems for variant in variants(exp, system)]
    groups = _groups(exp, table)
    scores = [s13_score.step(reading(row, g.source), g.data) for row in rows for g in groups]
    learnt = _learnt_sources(exp, rows)

    def run(out: Path) -> None:
        baseline = variants(exp, table.baseline)[0] if table.baseline else None
        measured = {row: _row(row, baseline, groups, table.metrics) for row in rows}
        columns = [Column(group.heading, metric) for group in groups for metric in table.metrics]
        columns = [c for c in columns if any(c in row.values for row in measured.values())]
        notes = [
            *table.notes,
            *_notes(exp, table, rows, scores),
            *_input_notes(exp, learnt, groups),
        ]
        everything = [*measured.values(), *_published(table, groups)]
        write_table(Table(table.title or name, columns, everything, notes), out / TABLE)
        for system in table.systems:
            sweep = {variant: measured[variant] for variant in variants(exp, system)}
            if len(sweep) > 1 and columns:
                _plot(out / f"{system}.png", sweep, columns)
        examples = _examples(reading(rows[0], groups[0].source), groups[0].data)
        write_text(out / EXAMPLES, "".join(f"{line}\n" for line in examples))

    settings = table.model_dump(exclude={"on_request"})
    settings |= {"name": name, "labels": [variant.label for variant in rows]}
    settings["headings"] = [group.heading for group in groups]  # whose order is the columns'
    inputs = [needed for score in scores for needed in (score, *score.inputs)]
    for source, data in learnt:
        for each, training in _input_sets(data, groups).items():
            inputs += sources.source(exp, source, each, training).steps
    return Step(name, 13, exp.options.expdir / "tables", run, settings, inputs)


def _groups(exp: Experiment, table: schema.Table) -> list[_Group]:
    sets = table.test_sets or exp.recipe.test_sets
    if not table.sources:
        return [_Group(data, data, None) for data in sets]
    return [
        _Group(heading if len(sets) == 1 else f"{data}, {heading}", data, source)
        for data in sets
        for source, heading in table.sources.items()
    ]


def _row(
    row: Variant, baseline: Variant | None, groups: list[_Group], metrics: list[schema.Metric]
) -> Row:
    from espnet_ext.metrics.significance import paired_bootstrap

    values, p_values = {}, {}
    for heading, data, source in groups:
        variant = reading(row, source)
        scores = s13_score.read(s13_score.step(variant, data))["values"]
        for side, of_side in METRICS.items():
            for metric in scores.keys() & set(metrics) & set(of_side):
                column = Column(heading, metric)
                values[column] = scores[metric]
                if baseline is None or baseline.name == row.name:
                    continue
                if theirs := hypotheses(reading(baseline, source), data, side):
                    refs = s01_data.ordered_references(row.exp, data, side)
                    ours, tokenize = hypotheses(variant, data, side), row.exp.recipe.bleu_tokenize
                    (p_values[column],) = paired_bootstrap(theirs, [ours], refs, metric, tokenize)
    return Row(row.label, values, p_values)


def _published(table: schema.Table, groups: list[_Group]) -> Iterator[Row]:
    for label, sets in table.published.items():
        values = {
            Column(group.heading, metric): value
            for group in groups
            for metric, value in sets.get(group.published_as, {}).items()
        }
        yield Row(label, values, published=True)


def _notes(
    exp: Experiment, table: schema.Table, rows: list[Variant], scores: list[Step]
) -> Iterator[str]:
    groups = _groups(exp, table)
    for data in dict.fromkeys(group.data for group in groups):
        for side, metrics in METRICS.items():
            if set(metrics) & set(table.metrics) and not s01_data.references(exp, data, side):
                lang, case = s01_data.text_settings(exp, side).values()
                yield f"No {', '.join(metrics)} for {data}, which has no text.{case}.{lang}."
    for label, sets in table.published.items():
        if not sets.keys() & {group.published_as for group in groups}:
            yield (
                f"The figures of '{label}' are for other test sets: {', '.join(sets)}. "
                f"This table has {', '.join(group.published_as for group in groups)}."
            )
    if table.baseline:
        label = variants(exp, table.baseline)[0].label
        yield f"* Differs from '{label}' at p < 0.05, by paired bootstrap."
    for row in rows:
        choices = [
            ", ".join(f"{key} {value}" for key, value in tuned.items())
            + (f" ({table.sources[source]})" if source else "")
            for source in table.sources or [""]
            if (tuned := s12_decode.tuned_settings(reading(row, source)))
        ]
        if choices:
            yield f"Tuned on {row.exp.recipe.valid_set} for '{row.label}': {'; '.join(choices)}."
    yield from dict.fromkeys(
        f"{metric}: {signature}"
        for score in scores
        for metric, signature in s13_score.read(score)["signatures"].items()
        if metric in table.metrics and metric in METRICS["tgt"]
    )


def _learnt_sources(exp: Experiment, rows: list[Variant]) -> list[tuple[str, str]]:
    """The ASR outputs that the rows' models were trained on, each with its set."""
    pairs = ((exp.recipe.models[row.system.model].source, row.exp.recipe.train_set) for row in rows)
    return [(source, data) for source, data in dict.fromkeys(pairs) if source != schema.GOLD]


def _input_notes(
    exp: Experiment, learnt: list[tuple[str, str]], groups: list[_Group]
) -> Iterator[str]:
    """A student that has met far fewer errors than it is tested on has learnt little of them."""
    for source, train_set in learnt:
        rates = sources.error_rates(exp, source, _input_sets(train_set, groups))
        yield f"WER of '{source}', which students read: {rates}."


def _input_sets(train_set: str, groups: list[_Group]) -> dict[str, bool]:
    return {train_set: True} | {group.data: False for group in groups if group.data != train_set}


def _plot(path: Path, sweep: dict[Variant, Row], columns: list[Column]) -> None:
    """The grid's first key runs along the axis. Its others, and the test sets, make the curves."""
    from espnet_ext.report.plots import plot_sweep

    curves: dict[str, dict[str, list[tuple[float | str, float]]]] = {}
    for variant, row in sweep.items():
        (axis, x), *others = variant.point.items()
        for column in columns:
            if column in row.values:
                label = ", ".join([column.test_set, *(f"{key} {value}" for key, value in others)])
                point = (x if isinstance(x, int | float) else str(x), row.values[column])
                curves.setdefault(column.metric, {}).setdefault(label, []).append(point)
    if curves:
        plot_sweep(path, axis, curves)


def _examples(variant: Variant, data: str) -> Iterator[str]:
    """A few evenly spaced outputs, so that they are not chosen for their quality."""
    side: Side = "src" if variant.task == "asr" else "tgt"
    texts = {
        "transcript": hypotheses(variant, data, "src"),
        "translation": hypotheses(variant, data, "tgt"),
        "reference": next(iter(s01_data.ordered_references(variant.exp, data, side)), []),
    }
    keys = s01_data.data(variant.exp, data).ids
    yield f"From '{variant.label}' on {data}:"
    for index in sorted({len(keys) * n // _EXAMPLE_COUNT for n in range(_EXAMPLE_COUNT)}):
        yield f"\n{keys[index]}"
        yield from (f"  {kind:12} {text[index]}" for kind, text in texts.items() if text)
