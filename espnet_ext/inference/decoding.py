"""Decoding a whole set of clips."""

import logging
import math
import time
from collections.abc import Mapping, Sequence

import torch

from espnet_ext.config.decoding import Decoding
from espnet_ext.data.audio import Clip, check_clips
from espnet_ext.data.tables import some
from espnet_ext.inference.encoding import batches
from espnet_ext.inference.folders import ModelFiles
from espnet_ext.inference.loading import load_model
from espnet_ext.inference.long_clips import cut_at_pauses, require_whole
from espnet_ext.inference.results import Decoded, Result
from espnet_ext.inference.translator import Translator
from espnet_ext.inference.workers import map_on_cores
from espnet_ext.nets.allocator import keep_freed_memory
from espnet_ext.progress import progress
from espnet_ext.tasks.training import require_gpus

_BATCH_SIZE = {"cpu": 32, "cuda": 512}
_BATCH_DURATION = {"cpu": 200.0, "cuda": 2000.0}

log = logging.getLogger(__name__)


def decode(
    model: ModelFiles,
    clips: Mapping[str, Clip],
    decoding: Decoding,
    *,
    transcripts: Mapping[str, str] | None = None,
    durations: Mapping[str, float] | None = None,
    device: str = "cpu",
    jobs: int = 1,
    translate: bool = True,
) -> Decoded:
    """`transcripts` are used where `decoding` asks for gold ones. `jobs` counts CPU cores."""
    require_gpus(int(device == "cuda"))
    keep_freed_memory()
    torch.set_num_threads(jobs)
    # TF32 convolutions would make a GPU's text differ from a CPU's.
    torch.backends.cudnn.allow_tf32 = False
    started = time.perf_counter()
    translator = Translator(load_model(model, device), decoding, device, translate)
    loaded = time.perf_counter()

    durations = durations or check_clips(clips)
    given = transcripts if decoding.intermediates == "gold" else None
    if given is not None:
        require_whole(durations, decoding.max_clip_duration)
        if strange := [key for key in clips if not translator.can_spell(given[key])]:
            remark = "the transcript has characters that the model lacks (check case and marks)"
            _warn(remark, strange, len(clips))
    processes = jobs if device == "cpu" else 1
    budget = decoding.batch_duration or _BATCH_DURATION[device]
    most = decoding.batch_size or min(_BATCH_SIZE[device], math.ceil(len(clips) / processes))

    def work(keys: Sequence[str]) -> dict[str, Result]:
        rate = translator.rate
        limit = decoding.max_clip_duration if given is None else math.inf
        pieces = [
            (k, piece) for k in keys for piece in cut_at_pauses(clips[k].read(rate), rate, limit)
        ]
        found: dict[str, list[Result]] = {key: [] for key in keys}
        for batch in batches([len(piece) / rate for _, piece in pieces], budget + 1, most):
            names, audio = zip(*(pieces[index] for index in batch), strict=True)
            texts = None if given is None else [given[key] for key in names]
            for key, result in zip(names, translator(audio, texts), strict=True):
                found[key].append(result)
        return {key: Result.join(parts) for key, parts in found.items()}

    # Longest first: little padding, and the cores finish together.
    order = sorted(clips, key=lambda key: (-durations[key], key))
    groups = [order[b.start : b.stop] for b in batches([durations[k] for k in order], budget, most)]
    results: dict[str, Result] = {}
    with progress(None, "decoding", total=len(clips), unit="clip") as bar:
        for done in map_on_cores(work, groups, processes):
            results |= done
            bar.update(len(done))

    timing = {
        "load_s": loaded - started,
        "decode_s": time.perf_counter() - loaded,
        "audio_s": sum(durations.values()),
    }
    decoded = Decoded(
        {key: results[key] for key in clips}, {k: round(v, 3) for k, v in timing.items()}
    )
    _report(decoded, durations, decoding.max_clip_duration)
    return decoded


def _report(decoded: Decoded, durations: Mapping[str, float], limit: float) -> None:
    remarks = {
        "too short to decode, left empty": [k for k, r in decoded.results.items() if r.too_short],
        f"longer than {limit:g} s, cut at pauses": [k for k, s in durations.items() if s > limit],
    }
    for side, name in (("src", "transcript"), ("tgt", "translation")):
        capped = [key for key, nbest in decoded.candidates(side).items() if nbest[0].capped]
        remarks[f"the {name} reached the length cap"] = capped
    for remark, keys in remarks.items():
        if keys:
            _warn(remark, keys, len(durations))


def _warn(remark: str, keys: Sequence[str], total: int) -> None:
    log.warning("%d of %d clips: %s: %s.", len(keys), total, remark, some(keys, 2))
