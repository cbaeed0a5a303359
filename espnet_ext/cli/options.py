"""What the commands' options share."""

from pathlib import Path
from typing import Any

import click

from espnet_ext.config.decoding import Decoding
from espnet_ext.config.reading import split_options
from espnet_ext.config.run import available_cores

EITHER_DASH = {"token_normalize_func": lambda name: name.replace("-", "_")}
WITH_DECODING_KEYS: dict[str, Any] = {
    "context_settings": EITHER_DASH | {"ignore_unknown_options": True},
    "epilog": "Decoding keys: " + ", ".join(Decoding.model_fields),
}

inference_config = click.option(
    "--inference_config", type=Path, help="A YAML file of decoding keys."
)
mt_model = click.option(
    "--mt_model", type=Path, help="Makes a cascade: it translates MODEL's transcripts."
)
ngpu = click.option("--ngpu", type=click.IntRange(0, 1), default=0, help="1 decodes on the GPU.")
nj = click.option(
    "--nj", type=click.IntRange(1), default=available_cores, help="CPU cores to use [all]."
)


def separate(words: tuple[str, ...]) -> tuple[list[Path], dict[str, Any]]:
    """Tell the paths from the ``--key value`` pairs, which may come before or after them."""
    paths, options = [], list[str]()
    awaits_value = False
    for word in words:
        if awaits_value or word.startswith("--"):
            options.append(word)
            awaits_value = not awaits_value and "=" not in word
        else:
            paths.append(Path(word))
    return paths, {key: None if value == "none" else value for key, value in split_options(options)}
