"""Stage 11: training a speech or text model."""

import shutil
from functools import cache
from pathlib import Path
from typing import Any

from espnet_ext.config.conventions import TEACHER_TEXT, TEXT_FILES, WEIGHTS
from espnet_ext.errors import UserError
from espnet_ext.pipeline.step import Step
from espnet_ext.stages import models, s05_tokens, s10_stats, s11_texts
from espnet_ext.stages.experiment import Experiment
from espnet_ext.stages.training import Distillation, training_step


@cache
def step(exp: Experiment, name: str) -> Step:
    exp = exp.of(name)
    model, (config, place) = exp.recipe.models[name], models.config(exp, name)
    stats = s10_stats.step(exp, name) if model.task != "mt" else None
    texts = s11_texts.step(exp, name) if model.task == "mt" or model.teacher else None
    parents = [step(exp, model.init)] if model.init else []
    sides = models.TEXT_INPUTS[model.task]
    if model.init:
        common = set(sides.values()) & set(
            models.TEXT_INPUTS[exp.recipe.models[model.init].task].values()
        )
        s05_tokens.require_same(exp, name, model.init, sorted(common))
    distillation = None
    if model.teacher and model.kd_level == "word":
        teacher = exp.recipe.teaching(model.teacher).model
        s05_tokens.require_same(exp, name, teacher, ["tgt"])
        distillation = Distillation(step(exp, teacher), model.kd_temperature, model.kd_weight)

    def prepare(out: Path) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for key, side in sides.items():
            settings |= s05_tokens.install(exp, side, out, prefix=key.removesuffix("text"))
        for part in ("train", "valid"):
            files, shapes = [], []
            if stats:
                audio = s10_stats.parts(exp)[part].folder
                files.append((audio / "wav.scp", "speech", "sound"))
                shapes.append(stats.folder / part / "speech_shape")
            for key, side in sides.items():
                path = texts.folder / part / key if texts else audio / TEXT_FILES[side]
                files.append((path, key, "text"))
            folder = (texts or stats).folder / part  # type: ignore[union-attr]
            shapes += [folder / f"{key}_shape" for key in sides]
            if distillation and part == "train":
                files.append((folder / TEACHER_TEXT, TEACHER_TEXT, "text_int"))
            settings[f"{part}_data_path_and_name_and_type"] = [tuple(map(str, f)) for f in files]
            settings[f"{part}_shape_file"] = list(map(str, shapes))
        if stats:
            s10_stats.report_unalignable(exp, name, out)
            if config["normalize"] == "global_mvn":
                copy = shutil.copy(stats.folder / s10_stats.FEATURE_STATS, out)
                settings["normalize_conf"] = {"stats_file": str(copy)}
        for parent in parents:
            settings["init_param"] = [
                f"{parent.folder / WEIGHTS}:{source}:{target}"
                for source, target in _inherited(exp, name).items()
            ]
        return settings

    inputs = [*([stats, *stats.inputs] if stats else []), *parents]
    if texts:
        inputs += [texts, *(s05_tokens.step(exp, side) for side in sides.values())]
    return training_step(
        exp, name, 11, model.task, config, place, inputs, prepare,
        lambda: _inherited(exp, name), distillation,
    )  # fmt: skip


def _inherited(exp: Experiment, name: str) -> dict[str, str]:
    """The modules that a model takes from the one named by its `init`."""
    from espnet_ext.tasks.transfer import shared_parts

    model, (config, place) = exp.recipe.models[name], models.config(exp, name)
    if model.init is None:
        return {}
    try:
        if config.get("init_param"):
            raise ValueError("it has init_param as well")
        parent_task, parent = exp.recipe.models[model.init].task, models.untrained(exp, model.init)
        parts = shared_parts(parent_task, parent, model.task, models.untrained(exp, name))
        for key in () if model.task == "mt" else ("frontend_conf", "normalize"):
            if config[key] != models.config(exp, model.init)[0][key]:
                raise ValueError(f"their {key} differs")
        return parts
    except ValueError as error:
        raise UserError(
            f"{place}: '{name}' cannot start from '{model.init}': {error}. Make the configs agree."
        ) from None
