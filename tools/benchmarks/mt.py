"""Translate the Fisher test set with stock ESPnet and with `espnet-ext decode`, side by side."""

import subprocess
import tempfile
from pathlib import Path

import click
import side_by_side

from espnet_ext.corpora import fisher_callhome_text
from espnet_ext.corpora.location import Location
from espnet_ext.data.tables import write_table
from espnet_ext.metrics.scores import score

RECIPE = side_by_side.ROOT / "egs2/fisher_callhome_spanish/mt1"


@click.command(help=__doc__)
@click.option("--model", type=Path, help="A Spanish-English Transformer [the recipe's MT_clean].")
@click.option("--corpus", type=Path, help="A copy of fisher-callhome-corpus [from ../shared].")
@click.option("--sentences", type=click.IntRange(1), help="Use only the first so many.")
@click.option("--beam_size", type=click.IntRange(1), default=5, show_default=True)
@side_by_side.cores_option
@side_by_side.repeats_option
def main(
    model: Path | None,
    corpus: Path | None,
    sentences: int | None,
    beam_size: int,
    nj: int,
    repeats: int,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        corpus = side_by_side.corpus_copy(corpus, "fisher-callhome-corpus", work)
        if model is None and not (model := RECIPE / "exp/clean").exists():
            click.echo("Training MT_clean, which takes minutes.", err=True)
            options = ["--corpus", corpus, "--systems", "clean", "--stop_stage", "11"]
            subprocess.run([RECIPE / "run.sh", *options], check=True)
        test = fisher_callhome_text.read(Location(corpus), "fisher_test_oracle")
        (texts,), references = test.side("src", "es", "lc.rm"), test.side("tgt", "en", "lc.rm")
        keys = [key for key in test.ids if texts[key]][:sentences]
        inputs = {key: texts[key] for key in sorted(keys, key=lambda key: len(texts[key]))}
        write_table(work / "data" / "src_text", inputs)

        # Stock is fastest under its default cap, the source's length. Any other turns off its
        # early stop. Our ratio of 1 is that same cap.
        beam = {"beam_size": beam_size}
        stock = side_by_side.run_stock("mt", model, beam | {"ctc_weight": 0.0}, inputs, nj, work)
        variants = {"espnet-ext": beam | {"maxlenratio": 1}, "espnet-ext, without that cap": beam}
        runs = {"Stock ESPnet": stock} | side_by_side.run_ours(model, variants, nj, repeats, work)
    rows = []
    for name, run in runs.items():
        hyps, *refs = ([each[key] for key in keys] for each in (run.texts["text"], *references))
        bleu = score(hyps, refs, ["bleu"]).values["bleu"]
        agreement = {"Stock's translation": run.agreement(stock, "text"), "BLEU": f"{bleu:.2f}"}
        rows.append(run.cells(name, stock) | agreement)
    heading = f"{len(keys)} sentences, {len(set(inputs.values()))} of them distinct, {nj} cores"
    side_by_side.show(f"{heading}, loading aside, {beam}", rows)


if __name__ == "__main__":
    side_by_side.start(main)
