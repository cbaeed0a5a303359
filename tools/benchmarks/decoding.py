"""Decode the Mboshi test set with stock ESPnet and with `espnet-ext decode`, side by side."""

import json
import lzma
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import click
from tabulate import tabulate

from espnet_ext.config.run import available_cores
from espnet_ext.corpora import mboshi_french
from espnet_ext.data.datadir import DataDir
from espnet_ext.data.tables import read_sentences
from espnet_ext.errors import UserError
from espnet_ext.files import canonical
from espnet_ext.metrics.scores import score

SHARED = Path(__file__).resolve().parents[3] / "shared"
SETTINGS = {"beam_size": 10, "asr_beam_size": 10, "asr_ctc_weight": 0.3}
SIDES = ("src_text", "text")


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_gb: float
    texts: dict[str, dict[str, str]]
    """side -> clip -> sentence"""


def finish(process: subprocess.Popen) -> float:
    """Wait, and return the peak memory in GB of the process or of its largest child."""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"This failed: {process.args}")
    return usage.ru_maxrss * 1024 / 1e9


def run_stock(model: Path, data: DataDir, jobs: int, work: Path) -> Run:
    """Stock's best use of the cores: a single-thread job on each, with equal shares of audio."""
    keys = sorted(data.clips, key=lambda key: data.clips[key].duration())
    processes = []
    for job in range(jobs):
        clips = {key: str(data.clips[key].recording.source) for key in keys[job::jobs]}
        (work / f"job{job}").write_text(json.dumps({"settings": SETTINGS, "clips": clips}))
        script = Path(__file__).with_name("stock_job.py")
        processes.append(
            subprocess.Popen(
                [sys.executable, script, work / f"job{job}", work / f"result{job}"],
                cwd=model,  # its config names the tokenisers by relative paths
                env=os.environ | {"OMP_NUM_THREADS": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=(work / f"log{job}").open("w"),
            )
        )
    for job, process in enumerate(processes):
        if b"ready\n" not in process.stdout:
            raise click.ClickException((work / f"log{job}").read_text())
    for process in processes:
        process.stdin.close()
    peak = max(finish(process) for process in processes)
    results = [json.loads((work / f"result{job}").read_text()) for job in range(jobs)]
    texts = {key: text for result in results for key, text in result["texts"].items()}
    return Run(
        max(result["seconds"] for result in results),
        peak,
        {side: {key: canonical(text[side]) for key, text in texts.items()} for side in SIDES},
    )


def run_ours(model: Path, jobs: int, work: Path, *more: str | Path) -> Run:
    command = [Path(sys.executable).with_name("espnet-ext"), "decode", model, work / "data"]
    command += [work / "out", f"--nj={jobs}", *(f"--{k}={v}" for k, v in SETTINGS.items()), *more]
    peak = finish(subprocess.Popen(command))
    seconds = json.loads((work / "out" / "timing.json").read_text())["decode_s"]
    return Run(seconds, peak, {side: read_sentences(work / "out" / side) for side in SIDES})


def median(runs: list[Run]) -> Run:
    seconds = statistics.median(run.seconds for run in runs)
    return Run(seconds, max(run.peak_gb for run in runs), runs[0].texts)


def row(name: str, run: Run, stock: Run, data: DataDir) -> dict[str, str]:
    keys = sorted(data.clips)
    cells = {
        "Decoder": name,
        "Seconds": f"{run.seconds:.1f}",
        "Speed-up": f"{stock.seconds / run.seconds:.1f}",
        "GB a process": f"{run.peak_gb:.2f}",
    }
    for side, kind, metric, lang in (
        ("src_text", "transcript", "cer", "mb"),
        ("text", "translation", "bleu", "fr"),
    ):
        same = sum(run.texts[side][key] == stock.texts[side][key] for key in keys)
        hyps = [run.texts[side][key] for key in keys]
        refs = [data.texts[f"text.lc.rm.{lang}"][key] for key in keys]
        cells[f"Stock's {kind}"] = f"{same} ({same / len(keys):.1%})"
        cells[metric.upper()] = f"{score(hyps, [refs], [metric]).values[metric]:.2f}"
    return cells


@click.command(help=__doc__)
@click.option(
    "--model", type=Path, default=SHARED / "models" / "mboshi_md_small", show_default=True
)
@click.option("--corpus", type=Path, help="A copy of Mboshi-French [unpacked from ../shared].")
@click.option("--ngram", type=Path, help="A source n-gram [MODEL/src_4gram.arpa.xz, if there].")
@click.option("--clips", type=click.IntRange(1), default=514, help="Use only the first so many.")
@click.option("--nj", type=click.IntRange(1), default=available_cores, help="Cores for each side.")
@click.option("--repeats", type=click.IntRange(1), default=3, help="Our runs; the median counts.")
def main(
    model: Path, corpus: Path | None, ngram: Path | None, clips: int, nj: int, repeats: int
) -> None:
    model, unpack = model.resolve(), SHARED / "corpora" / "unpack.py"
    if not (model / "model.pth").exists():
        raise click.ClickException(f"{model} has no model.pth. Name a Mboshi model with --model.")
    if corpus is None and not unpack.exists():
        raise click.ClickException("Name a copy of the Mboshi-French corpus with --corpus.")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        if corpus is None:
            click.echo("Unpacking the corpus.", err=True)
            subprocess.run([sys.executable, unpack, work], check=True)
            corpus = work / "mboshi"
        try:
            dev = mboshi_french.read(corpus.resolve(), "dev", allow_pipes=False)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        data = DataDir(dict(list(dev.clips.items())[:clips]), dev.speakers, dev.texts)
        data.write(work / "data")
        variants: dict[str, list[str | Path]] = {"espnet-ext": []}
        if ngram is None and (packed := model / "src_4gram.arpa.xz").exists():
            ngram = work / "src.arpa"
            ngram.write_bytes(lzma.decompress(packed.read_bytes()))
        if ngram is not None:
            variants["espnet-ext + n-gram"] = ["--src_ngram_file", ngram]

        click.echo("Decoding with stock ESPnet, which takes minutes.", err=True)
        stock = run_stock(model, data, min(nj, len(data.clips)), work)
        click.echo("Decoding with espnet-ext.", err=True)
        runs: dict[str, list[Run]] = {name: [] for name in variants}
        for _ in range(repeats):
            for name, more in variants.items():
                runs[name].append(run_ours(model, nj, work, *more))
        named = {"Stock ESPnet": stock} | {name: median(runs[name]) for name in variants}
        rows = [row(name, run, stock, data) for name, run in named.items()]
    click.echo(f"{len(data.clips)} clips, {nj} cores, loading aside, {SETTINGS}\n")
    click.echo(tabulate(rows, "keys", "github", disable_numparse=True))


if __name__ == "__main__":
    main()
