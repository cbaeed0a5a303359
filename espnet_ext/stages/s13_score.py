"""Stage 13: scores, tables and plots."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from pathlib import Path

from espnet_ext.config import recipe as schema
from espnet_ext.config.conventions import TEXT_FILES, Side
from espnet_ext.data.tables import read_sentences
from espnet_ext.files import write_text
from espnet_ext.pipeline.step import Step
from espnet_ext.report.tables import Column, Row, Table, write_table
from espnet_ext.stages import s01_data, s12_decode
from espnet_ext.stages.experiment import Experiment
from espnet_ext.stages.systems import Variant, variants

SCORES, TABLE, EXAMPLES = "scores.json", "table", "examples.txt"

_METRICS: dict[Side, tuple[str, ...]] = {"tgt": ("bleu", "chrf", "ter"), "src": ("wer", "cer")}
_EXAMPLE_COUNT = 3


@cache
def score_step(exp: Experiment, variant: Variant, name: str) -> Step:
    decoding, tokenize = s12_decode.step(exp, variant, name), exp.recipe.bleu_tokenize

    def run(out: Path) -> None:
        from espnet_ext.metrics.scores import score

        report: dict[str, dict] = {"values": {}, "signatures": {}}
        for side, metrics in _METRICS.items():
            hyps, refs = (
                _hypotheses(exp, variant, name, side),
                s01_data.ordered_references(exp, name, side),
            )
            if hyps and refs:
                scores = asdict(score(hyps, refs, metrics, tokenize))
                report = {key: values | scores[key] for key, values in report.items()}
        write_text(out / SCORES, json.dumps(report, indent=1) + "\n")

    settings = {"tokenize": tokenize} | {s: s01_data.text_settings(exp, s) for s in _METRICS}
    root = exp.options.expdir / "score"
    return Step(decoding.name, 13, root, run, settings, [decoding, s01_data.step(exp, name)])


def table_step(exp: Experiment, name: str, table: schema.Table) -> Step:
    rows = [variant for system in table.systems for variant in variants(exp, system)]
    scores = [score_step(exp, variant, data) for variant in rows for data in exp.recipe.test_sets]

    def run(out: Path) -> None:
        measured = {variant: _row(exp, table, variant) for variant in rows}
        published = [
            Row(label, {Column(s, m): v for s in sets for m, v in sets[s].items()}, published=True)
            for label, sets in table.published.items()
        ]
        columns = [
            column
            for column in _columns(exp, table)
            if any(column in row.values for row in measured.values())
        ]
        notes = [*table.notes, *_notes(exp, table, rows, scores)]
        title = table.title or name
        write_table(Table(title, columns, [*measured.values(), *published], notes), out / TABLE)
        for system in table.systems:
            sweep = {variant: measured[variant] for variant in variants(exp, system)}
            if len(sweep) > 1 and columns:
                _plot(out / f"{system}.png", sweep, columns)
        write_text(out / EXAMPLES, "".join(f"{line}\n" for line in _examples(exp, rows[0])))

    settings = table.model_dump() | {"name": name, "labels": [variant.label for variant in rows]}
    inputs = [needed for step in scores for needed in (step, *step.inputs)]
    return Step(name, 13, exp.options.expdir / "tables", run, settings, inputs)


def _hypotheses(exp: Experiment, variant: Variant, name: str, side: Side) -> list[str]:
    path = s12_decode.step(exp, variant, name).folder / TEXT_FILES[side]
    is_asr = exp.recipe.models[variant.system.model].task == "asr"
    if not path.exists() or (is_asr and side == "tgt"):
        return []
    sentences = read_sentences(path)
    return [sentences[key] for key in sorted(s01_data.data(exp, name).clips)]


def _columns(exp: Experiment, table: schema.Table) -> list[Column]:
    return [Column(name, metric) for name in exp.recipe.test_sets for metric in table.metrics]


def _read(score: Step) -> dict[str, dict]:
    return json.loads((score.folder / SCORES).read_text())


def _row(exp: Experiment, table: schema.Table, variant: Variant) -> Row:
    from espnet_ext.metrics.significance import paired_bootstrap

    values, p_values = {}, {}
    baseline = variants(exp, table.baseline)[0] if table.baseline else variant
    for column in _columns(exp, table):
        name, metric = column.test_set, column.metric
        scores = _read(score_step(exp, variant, name))["values"]
        if metric not in scores:
            continue
        values[column] = scores[metric]
        side: Side = "src" if metric in _METRICS["src"] else "tgt"
        if baseline is not variant and (theirs := _hypotheses(exp, baseline, name, side)):
            ours, refs = (
                _hypotheses(exp, variant, name, side),
                s01_data.ordered_references(exp, name, side),
            )
            (p_values[column],) = paired_bootstrap(
                theirs, [ours], refs, metric, exp.recipe.bleu_tokenize
            )
    return Row(variant.label, values, p_values)


def _notes(
    exp: Experiment, table: schema.Table, rows: list[Variant], scores: list[Step]
) -> Iterator[str]:
    for name in exp.recipe.test_sets:
        for side, metrics in _METRICS.items():
            if set(metrics) & set(table.metrics) and not s01_data.references(exp, name, side):
                lang, case = s01_data.text_settings(exp, side).values()
                yield f"No {', '.join(metrics)} for {name}, which has no text.{case}.{lang}."
    for label, sets in table.published.items():
        if not sets.keys() & set(exp.recipe.test_sets):
            yield f"The figures of '{label}' are for other test sets: {', '.join(sets)}."
    if table.baseline:
        label = variants(exp, table.baseline)[0].label
        yield f"* Differs from '{label}' at p < 0.05, by paired bootstrap."
    for variant in rows:
        if tuned := s12_decode.tuned_settings(exp, variant):
            settings = ", ".join(f"{key} {value}" for key, value in tuned.items())
            yield f"Tuned on {exp.recipe.valid_set} for '{variant.label}': {settings}."
    yield from dict.fromkeys(
        f"{metric}: {signature}"
        for step in scores
        for metric, signature in _read(step)["signatures"].items()
        if metric in table.metrics and metric in _METRICS["tgt"]
    )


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


def _examples(exp: Experiment, variant: Variant) -> Iterator[str]:
    """A few evenly spaced outputs, so that they are not chosen for their quality."""
    name = exp.recipe.test_sets[0]
    texts = {
        "transcript": _hypotheses(exp, variant, name, "src"),
        "translation": _hypotheses(exp, variant, name, "tgt"),
        "reference": next(iter(s01_data.ordered_references(exp, name, "tgt")), []),
    }
    keys = sorted(s01_data.data(exp, name).clips)
    yield f"From '{variant.label}' on {name}:"
    for index in sorted({len(keys) * n // _EXAMPLE_COUNT for n in range(_EXAMPLE_COUNT)}):
        yield f"\n{keys[index]}"
        yield from (f"  {kind:12} {text[index]}" for kind, text in texts.items() if text)
