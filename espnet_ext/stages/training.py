"""What the training steps of stages 7 and 11 share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from espnet_ext.config.reading import merge
from espnet_ext.errors import UserError
from espnet_ext.inference.folders import locate
from espnet_ext.pipeline.step import Step
from espnet_ext.stages.experiment import Experiment

# These change how a run is watched or fed, and not its result, so they stay out of its key.
_UNKEYED = {
    "num_workers", "max_cache_size", "valid_max_cache_size", "max_cache_fd", "log_level",
    "log_interval", "num_att_plot", "use_matplotlib", "use_tensorboard", "use_wandb",
    "wandb_project", "wandb_id", "wandb_entity", "wandb_name",
}  # fmt: skip
_SET_BY_RECIPE = {
    "output_dir", "ngpu", "resume", "collect_stats", "dry_run", "config", "input_size",
    "multiprocessing_distributed",
    "token_type", "token_list", "bpemodel", "src_token_type", "src_token_list", "src_bpemodel",
    "train_shape_file", "valid_shape_file",
    "train_data_path_and_name_and_type", "valid_data_path_and_name_and_type",
}  # fmt: skip
_FILES = ("non_linguistic_symbols", "rir_scp", "noise_scp")
_DEFAULTS = {
    "best_model_criterion": [["valid", "loss", "min"]],
    "max_epoch": 40,
    "num_att_plot": 0,
    "use_matplotlib": False,
}


class Distillation(NamedTuple):
    """At the word level, where the teacher runs beside the student."""

    teacher: Step
    temperature: float
    weight: float


def with_defaults(config: dict[str, Any], place: str) -> dict[str, Any]:
    for key in sorted(config.keys() & _SET_BY_RECIPE):
        raise UserError(f"{place}: the recipe sets '{key}' itself. Remove it from the config.")
    return _DEFAULTS | config


@dataclass(frozen=True)
class Extras:
    """What only the models of stage 11 need."""

    keyed: Mapping[str, Any] = field(default_factory=dict)
    """Settings that enter the key in another form."""
    late: Callable[[], Mapping[str, Any]] = lambda: {}
    """Settings that are known only once torch is loaded."""
    check: Callable[[], object] = lambda: None
    finish: Callable[[Path], object] = lambda _: None
    distillation: Distillation | None = None
    validation: Callable[[], Path] | None = None


def training_step(
    exp: Experiment,
    name: str,
    stage: int,
    task: str,
    config: dict[str, Any],
    place: str,
    inputs: Sequence[Step],
    prepare: Callable[[Path], dict[str, Any]],
    extras: Extras | None = None,
) -> Step:
    """`prepare` returns the settings that name the data, given the output folder."""
    extras = extras or Extras()
    distillation = extras.distillation
    settings = {key: value for key, value in config.items() if key not in _UNKEYED} | {
        **extras.keyed
    }
    config = dict(config)
    for key in _FILES:
        if config.get(key):
            config[key] = str(exp.input_file(config[key]))
            settings[key] = exp.digests.of([Path(config[key])])
    if config.get("init_param"):
        given = config["init_param"]
        specs = [spec.partition(":") for spec in ([given] if isinstance(given, str) else given)]
        files = [(exp.input_file(file), rest) for file, _, rest in specs]
        config["init_param"] = [f"{path}:{rest}".rstrip(":") for path, rest in files]
        settings["init_param"] = [[exp.digests.of([path]), rest] for path, rest in files]
    if distillation:
        inputs = [*inputs, distillation.teacher]
        settings |= {"kd_temperature": distillation.temperature, "kd_weight": distillation.weight}

    def check() -> None:
        from espnet_ext.inference.validation import figures
        from espnet_ext.tasks import training

        training.require_gpus(exp.options.ngpu)
        training.check(
            task, merge(config, extras.late()), place, figures if extras.validation else None
        )
        extras.check()

    def run(out: Path) -> None:
        from espnet_ext.inference.loading import load_model
        from espnet_ext.inference.validation import Validation
        from espnet_ext.models.distillation import Teacher
        from espnet_ext.tasks import training

        teacher = None
        if distillation:
            frozen = load_model(locate(distillation.teacher.folder), exp.device).model
            teacher = Teacher(frozen, distillation.temperature, distillation.weight)
        running = {"output_dir": str(out), "resume": True, "ngpu": exp.options.ngpu}
        whole = merge(merge(config, extras.late()), prepare(out)) | running
        decoded = None
        if extras.validation:
            decoded = Validation(extras.validation(), out, exp.recipe.bleu_tokenize, exp.device)
        training.train(task, whole, exp.options.nj, teacher, decoded)
        extras.finish(out)

    return Step(
        exp.named(name),
        stage,
        exp.options.expdir,
        run,
        {"task": task, **settings},
        inputs,
        check=check,
        resumable=True,
        extends="max_epoch",
    )
