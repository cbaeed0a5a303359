"""``espnet-ext decode``."""

import logging
from pathlib import Path
from typing import Any

import click

from espnet_ext.config.decoding import Decoding, for_recogniser, read_decoding_config
from espnet_ext.config.reading import split_options, validate
from espnet_ext.config.run import available_cores
from espnet_ext.errors import UserError

log = logging.getLogger(__name__)


@click.command(
    context_settings={
        "ignore_unknown_options": True,
        "token_normalize_func": lambda name: name.replace("-", "_"),
    },
    epilog="Decoding keys: " + ", ".join(Decoding.model_fields),
)
@click.argument(
    "words", nargs=-1, type=click.UNPROCESSED, metavar="MODEL DATA_DIR OUT_DIR [--KEY VALUE]..."
)
@click.option("--inference_config", type=Path, help="A YAML file of decoding keys.")
@click.option(
    "--transcripts",
    type=Path,
    help="'id text' lines to translate from, in place of searched transcripts.",
)
@click.option("--ngpu", type=click.IntRange(0, 1), default=0, help="1 decodes on the GPU.")
@click.option(
    "--nj", type=click.IntRange(1), default=available_cores, help="CPU cores to use [all]."
)
@click.option(
    "--allow_pipes", type=bool, default=False, help="'true' runs the commands in wav.scp."
)
def decode(
    words: tuple[str, ...],
    inference_config: Path | None,
    transcripts: Path | None,
    ngpu: int,
    nj: int,
    allow_pipes: bool,
) -> None:
    """Decode a Kaldi data directory.

    MODEL is an experiment folder, or a stock ESPnet folder with config.yaml and weights.
    OUT_DIR gets text, src_text and timing.json.
    """
    from espnet_ext.data.audio import check_clips
    from espnet_ext.data.datadir import read_clips
    from espnet_ext.data.tables import read_sentences, require_ids
    from espnet_ext.inference.folders import locate

    paths, options = _separate(words)
    if len(paths) != 3:
        raise click.UsageError("Give MODEL, DATA_DIR and OUT_DIR.")
    model, data, out = paths
    files = locate(model)
    decoding = _settings(inference_config, options, files.task, gold=transcripts is not None)
    if (out / "wav.scp").exists():
        raise UserError(
            f"{out} is a data directory, and would lose its text. Name another OUT_DIR."
        )

    clips = read_clips(data, allow_pipes)
    given = None
    if decoding.intermediates == "gold":
        transcripts = transcripts or data / "src_text"
        if not transcripts.exists():
            raise UserError(f"There is no {transcripts}. Name the file with --transcripts.")
        given = read_sentences(transcripts)
        require_ids(transcripts, given, clips, data)
    durations = check_clips(clips)
    out.mkdir(parents=True, exist_ok=True)

    from espnet_ext.inference import decoding as inference

    device = "cuda" if ngpu else "cpu"
    inference.decode(
        files, clips, decoding, transcripts=given, durations=durations, device=device, jobs=nj
    ).write(out)


def _settings(config: Path | None, options: list[str], task: str, gold: bool) -> Decoding:
    written = {} if config is None else read_decoding_config(config)
    given: dict[str, Any] = {"intermediates": "gold"} if gold else {}
    given |= {key: None if value == "none" else value for key, value in split_options(options)}
    if task == "asr":
        written, given = for_recogniser(written, shared=True), for_recogniser(given)
    decoding = validate(Decoding, written | given, "Command line")
    if idle := sorted(given.keys() & decoding.idle_keys()):
        log.warning("No effect, without that LM or a search for transcripts: %s.", ", ".join(idle))
    return decoding


def _separate(words: tuple[str, ...]) -> tuple[list[Path], list[str]]:
    """Tell the paths from the ``--key value`` pairs, which may come before or after them."""
    paths, options = [], list[str]()
    awaits_value = False
    for word in words:
        if awaits_value or word.startswith("--"):
            options.append(word)
            awaits_value = not awaits_value and "=" not in word
        else:
            paths.append(Path(word))
    return paths, options
