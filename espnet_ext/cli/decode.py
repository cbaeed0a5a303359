"""``espnet-ext decode``."""

import logging
from collections.abc import Collection
from pathlib import Path
from typing import Any

import click

from espnet_ext.config.conventions import STAMP, TEXT_FILES
from espnet_ext.config.decoding import (
    FIRST_PASS_KEYS,
    Decoding,
    for_recogniser,
    only,
    read_decoding_config,
)
from espnet_ext.config.reading import split_options, validate
from espnet_ext.config.run import available_cores
from espnet_ext.errors import UserError
from espnet_ext.inference import cascade
from espnet_ext.inference.folders import ModelFiles, locate
from espnet_ext.inference.results import Decoded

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
@click.option("--mt_model", type=Path, help="Makes a cascade: it translates MODEL's transcripts.")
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
    mt_model: Path | None,
    ngpu: int,
    nj: int,
    allow_pipes: bool,
) -> None:
    """Decode a Kaldi data directory.

    MODEL is an experiment folder, or a stock ESPnet folder with config.yaml and weights.
    An MT model reads the directory's transcripts, or a file of 'id text' lines in its place.
    OUT_DIR gets text, src_text and timing.json.
    """
    paths, options = _separate(words)
    if len(paths) != 3:
        raise click.UsageError("Give MODEL, DATA_DIR and OUT_DIR.")
    model, data, out = paths
    files, second = locate(model), mt_model and locate(mt_model)
    if second:
        cascade.check_join(files, second)
        if transcripts or dict(split_options(options)).get("intermediates") == "gold":
            raise UserError("Given transcripts leave MODEL no work. Give the MT model as MODEL.")
    _protect(out, [transcripts or data] if files.task == "mt" else [data])
    written = {} if inference_config is None else read_decoding_config(inference_config)
    given = {key: None if value == "none" else value for key, value in split_options(options)}
    running: dict[str, Any] = {"device": "cuda" if ngpu else "cpu", "jobs": nj}

    if files.task == "mt":
        decoding = _settings(only(written, "tgt"), given, idle=FIRST_PASS_KEYS)
        decoded = _translate(files, _sentences(files, transcripts or data), decoding, out, running)
    elif second:
        first = _settings(only(written, "src"), only(given, "src"))
        decoding = _settings(only(written, "tgt"), only(given, "tgt"))
        decoded = _listen(
            files, data, None, first, allow_pipes, out, running | {"translate": False}
        )
        translated = _translate(second, decoded.best("src"), decoding, out, running)
        decoded = cascade.joined(decoded, translated)
    else:
        if files.task == "asr":
            written, given = for_recogniser(written, shared=True), for_recogniser(given)
        decoding = _settings(written, ({"intermediates": "gold"} if transcripts else {}) | given)
        decoded = _listen(files, data, transcripts, decoding, allow_pipes, out, running)
    decoded.write(out)


def _protect(out: Path, inputs: list[Path]) -> None:
    """OUT_DIR may hold an earlier output, and nothing else that this one would replace."""
    from espnet_ext.data.datadir import text_files

    if out.is_file():
        raise UserError(f"{out} is a file. OUT_DIR is a folder, which gets text and src_text.")
    if (out / STAMP).exists():
        raise UserError(f"{out} belongs to a recipe, whose tables it feeds. Name another OUT_DIR.")
    texts = {path.name for path in text_files(out)}
    is_output = texts <= set(TEXT_FILES.values()) and (out / "timing.json").exists()
    written = {out.resolve(), *((out / name).resolve() for name in TEXT_FILES.values())}
    if (
        any((out / name).exists() for name in ("wav.scp", "utt2spk"))
        or (texts and not is_output)
        or any(path.resolve() in written for path in inputs)
    ):
        raise UserError(f"{out} holds data, and would lose its text. Name another OUT_DIR.")


def _listen(
    model: ModelFiles,
    data: Path,
    transcripts: Path | None,
    decoding: Decoding,
    allow_pipes: bool,
    out: Path,
    running: dict[str, Any],
) -> Decoded:
    from espnet_ext.data.audio import check_clips
    from espnet_ext.data.conversion import seekable
    from espnet_ext.data.datadir import read_clips
    from espnet_ext.data.tables import read_sentences, require_ids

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

    from espnet_ext.inference.decoding import decode

    with seekable(clips) as clips:
        return decode(model, clips, decoding, transcripts=given, durations=durations, **running)


def _sentences(model: ModelFiles, path: Path) -> dict[str, str]:
    """An MT model's input, in the case that it was trained on."""
    from espnet_ext.data.datadir import read_texts
    from espnet_ext.data.normalize import normalize
    from espnet_ext.data.tables import read_sentences, some

    lang, case = model.text("src") or ("<lang>", "tc")
    if path.is_dir():
        if sides := read_texts(path).side("src", lang, case):
            return sides[0]
        raise UserError(
            f"{path} has no src_text or text.{case}.{lang}. Give the file in place of DATA_DIR."
        )
    if sentences := read_sentences(path):
        if not any(character.isdigit() for key in sentences for character in key):
            log.warning(
                "%s: each line's first word was taken for its id: %s.", path, some(sentences, 3)
            )
        return {key: normalize(text, case) for key, text in sentences.items()}
    raise UserError(f"{path}: there is nothing to translate. Write 'id text' lines.")


def _translate(
    model: ModelFiles, texts: dict[str, str], decoding: Decoding, out: Path, running: dict[str, Any]
) -> Decoded:
    out.mkdir(parents=True, exist_ok=True)

    from espnet_ext.inference.text import translate_texts

    return translate_texts(model, texts, decoding, **running)


def _settings(
    written: dict[str, Any], given: dict[str, Any], idle: Collection[str] = ()
) -> Decoding:
    decoding = validate(Decoding, written | given, "Command line")
    if unused := sorted(given.keys() & {*idle, *decoding.idle_keys()}):
        log.warning(
            "No effect, without that LM or a search for transcripts: %s.", ", ".join(unused)
        )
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
