"""Stage 11: training a speech model."""

import shutil
from functools import cache
from pathlib import Path
from typing import Any

from espnet_ext.config.conventions import TEXT_FILES, WEIGHTS
from espnet_ext.errors import UserError
from espnet_ext.pipeline.step import Step
from espnet_ext.stages import models, s05_tokens, s10_stats
from espnet_ext.stages.experiment import Experiment
from espnet_ext.stages.training import training_step


@cache
def step(exp: Experiment, name: str) -> Step:
    model, (config, place) = exp.recipe.models[name], models.config(exp, name)
    stats, texts = s10_stats.step(exp, name), models.TEXT_INPUTS[model.task]
    parents = [step(exp, model.init)] if model.init else []

    def prepare(out: Path) -> dict[str, Any]:
        s10_stats.report_unalignable(exp, name, out)
        settings: dict[str, Any] = {}
        for key, side in texts.items():
            settings |= s05_tokens.install(exp, side, out, prefix=key.removesuffix("text"))
        for part, data in s10_stats.parts(exp).items():
            settings[f"{part}_data_path_and_name_and_type"] = [
                (str(data.folder / "wav.scp"), "speech", "sound"),
                *(
                    (str(data.folder / TEXT_FILES[side]), key, "text")
                    for key, side in texts.items()
                ),
            ]
            settings[f"{part}_shape_file"] = [
                str(stats.folder / part / f"{key}_shape") for key in ("speech", *texts)
            ]
        if config["normalize"] == "global_mvn":
            copy = shutil.copy(stats.folder / s10_stats.FEATURE_STATS, out)
            settings["normalize_conf"] = {"stats_file": str(copy)}
        for parent in parents:
            settings["init_param"] = [
                f"{parent.folder / WEIGHTS}:{source}:{target}"
                for source, target in _inherited(exp, name).items()
            ]
        return settings

    inputs = [stats, *stats.inputs, *parents]
    return training_step(
        exp, name, 11, model.task, config, place, inputs, prepare, lambda: _inherited(exp, name)
    )


def _inherited(exp: Experiment, name: str) -> dict[str, str]:
    """The modules that a model takes from the one named by its `init`."""
    from espnet_ext.tasks.transfer import shared_parts

    model, (config, place) = exp.recipe.models[name], models.config(exp, name)
    if model.init is None:
        return {}
    try:
        if config.get("init_param"):
            raise ValueError("it has init_param as well")
        for key in ("frontend_conf", "normalize"):
            if config[key] != models.config(exp, model.init)[0][key]:
                raise ValueError(f"their {key} differs")
        parent_task, parent = exp.recipe.models[model.init].task, models.untrained(exp, model.init)
        return shared_parts(parent_task, parent, model.task, models.untrained(exp, name))
    except ValueError as error:
        raise UserError(
            f"{place}: '{name}' cannot start from '{model.init}': {error}. Make the configs agree."
        ) from None
