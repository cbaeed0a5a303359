"""A recipe's models, as stages 10 to 12 see them before they are trained."""

from functools import cache
from typing import Any

from espnet_ext.config.conventions import Side, hertz
from espnet_ext.errors import UserError
from espnet_ext.stages.experiment import Experiment
from espnet_ext.stages.training import with_defaults

TEXT_INPUTS: dict[str, dict[str, Side]] = {
    "st": {"text": "tgt", "src_text": "src"},
    "mt": {"text": "tgt", "src_text": "src"},
    "asr": {"text": "src"},
}
"""For each task, ESPnet's names for its text inputs and the side that each one reads."""


@cache
def config(exp: Experiment, name: str) -> tuple[dict[str, Any], str]:
    """The training config with what ESPnet's recipes add to it, and where it comes from."""
    model = exp.recipe.models[name]
    given, place = exp.of(name).training_config(name, model.task, model.config, model.args)
    if model.task == "mt":
        conf = given.get("model_conf")
        is_shared = isinstance(conf, dict) and conf.get("share_encoder_decoder_input_embed")
        if is_shared and not exp.of(name).recipe.token_joint:  # ESPnet compares only their sizes
            raise UserError(
                f"{place}: share_encoder_decoder_input_embed needs token_joint in recipe.yaml. "
                "Set that to true, or this to false."
            )
        return {"fold_length": [150, 150]} | with_defaults(given, place), place
    settings = {
        "normalize": "global_mvn",
        "fold_length": [80000] + [150] * len(TEXT_INPUTS[model.task]),
    } | with_defaults(given, place)
    frontend = settings.get("frontend_conf") or {}
    if not isinstance(frontend, dict):
        raise UserError(f"{place}: frontend_conf must hold lines of 'key: value'.")
    if str(hertz(frontend.get("fs", exp.recipe.fs))) != str(exp.recipe.fs):
        raise UserError(f"{place}: frontend_conf's fs is not the recipe's. Set fs in recipe.yaml.")
    return settings | {"frontend_conf": frontend | {"fs": exp.recipe.fs}}, place


@cache
def untrained(exp: Experiment, name: str) -> Any:
    """The model's layers, for asking what it can do."""
    from espnet_ext.tasks.training import trial_model

    return trial_model(exp.recipe.models[name].task, *config(exp, name))[0].eval()
