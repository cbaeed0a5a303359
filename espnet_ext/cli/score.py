"""``espnet-ext score``."""

import json
from pathlib import Path

import click

from espnet_ext.data.normalize import CASES
from espnet_ext.metrics.names import NAMES

_FILE = click.Path(path_type=Path, dir_okay=False)


@click.command()
@click.option("--hyp", type=_FILE, required=True, help="Hypotheses, as 'id text' lines.")
@click.option(
    "--ref",
    "refs",
    type=_FILE,
    required=True,
    multiple=True,
    help="References, as 'id text' lines. Repeat for several; WER and CER use the first.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--normalize",
    type=click.Choice(CASES),
    default="tc",
    show_default=True,
    help="Score the text as written, lowercased, or lowercased without punctuation.",
)
@click.option(
    "--tokenize",
    default="13a",
    show_default=True,
    help="sacrebleu's tokeniser for BLEU, such as intl, zh, char or none.",
)
@click.option("--baseline", type=_FILE, help="Another system's hypotheses, to test against.")
def score(
    hyp: Path,
    refs: tuple[Path, ...],
    as_json: bool,
    normalize: str,
    tokenize: str,
    baseline: Path | None,
) -> None:
    """Score hypotheses with BLEU, chrF, TER, WER and CER.

    Lines are joined by id, so their order does not matter.
    """
    from espnet_ext.metrics import scores, significance

    hyps, references = scores.read_aligned(hyp, refs, normalize)
    base = scores.read_aligned(baseline, refs, normalize)[0] if baseline else None
    result = scores.score(hyps, references, tokenize=tokenize)
    comparison: dict[str, dict[str, float]] = {}
    if base:
        comparison["baseline"] = scores.score(base, references, tokenize=tokenize).values
        comparison["p_values"] = {
            metric: significance.paired_bootstrap(base, [hyps], references, metric, tokenize)[0]
            for metric in result.values
        }

    if as_json:
        settings = {"sentences": len(hyps), "normalize": normalize, "signatures": result.signatures}
        click.echo(json.dumps({**result.values, **comparison, **settings}, indent=2))
        return
    click.echo(f"sentences: {len(hyps)}, normalize: {normalize}")
    for metric, value in result.values.items():
        line = f"{NAMES[metric]:<4} {value:6.2f}"
        if comparison:
            line += f"  baseline {comparison['baseline'][metric]:6.2f}"
            line += f"  p = {comparison['p_values'][metric]:.4f}"
        click.echo(f"{line}  {result.signatures[metric]}")
