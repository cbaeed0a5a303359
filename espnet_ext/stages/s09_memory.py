"""Stage 9: the training set's sentence pairs, as a translation memory."""

from functools import cache

from espnet_ext.config.conventions import TEXT_FILES
from espnet_ext.lm.memory import write_pairs
from espnet_ext.pipeline.step import Step
from espnet_ext.stages import s01_data, transcripts
from espnet_ext.stages.experiment import Experiment

PAIRS = "pairs.tsv"


@cache
def step(exp: Experiment) -> Step:
    data = exp.recipe.train_set

    def pairs() -> list[tuple[str, str]]:
        said, translations = (transcripts.sentences(exp, data, side) for side in TEXT_FILES)
        return [(said[key], translations[key]) for key in sorted(said)]

    own = exp.suffix("train_set", "tgt_lang", "tgt_case", "src_g2p", "approximate_transcripts")
    return Step(
        exp.named(f"translation_memory{own}"),
        9,
        exp.options.expdir,
        lambda out: write_pairs(out / PAIRS, pairs()),
        {side: s01_data.text_settings(exp, side) for side in TEXT_FILES},
        list(dict.fromkeys(transcripts.step(exp, data, side) for side in TEXT_FILES)),
        check=pairs,
    )
