"""Stage 9: an n-gram language model, over the model's tokens or over words."""

from functools import cache
from pathlib import Path

from espnet_ext.pipeline.step import Step
from espnet_ext.stages import s05_tokens, s06_lm_text
from espnet_ext.stages.experiment import Experiment

ARPA = "lm.arpa"


@cache
def step(exp: Experiment, name: str) -> Step:
    exp = exp.of(name)
    lm = exp.recipe.ngrams[name]

    def run(out: Path) -> None:
        from espnet_ext.lm.estimate import estimate

        split = s05_tokens.tokenizer(exp, lm.side).pieces if lm.unit == "token" else str.split
        estimate(map(split, s06_lm_text.training_text(exp, lm)), lm.order, out / ARPA)

    tokens = [s05_tokens.step(exp, lm.side)] if lm.unit == "token" else []
    return Step(
        exp.named(name),
        9,
        exp.options.expdir,
        run,
        {"order": lm.order, "unit": lm.unit, **s06_lm_text.text_settings(exp, lm)},
        tokens + s06_lm_text.text_inputs(exp, lm),
        check=lambda: s06_lm_text.training_text(exp, lm),
    )
