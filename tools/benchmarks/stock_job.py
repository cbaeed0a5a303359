"""One single-thread job of stock ESPnet's decoders. It imports nothing of ours.

Reads a JSON job from the file named first, and writes its results to the file named second.
It prints a line once loaded, and starts at a line of input, so that all jobs run together.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import cache
from itertools import batched
from pathlib import Path

import soundfile
import torch


def speech_translator(settings: dict) -> Callable[[str], dict[str, str]]:
    from espnet2.bin.st_inference import Speech2Text

    speech2text = Speech2Text("config.yaml", "model.pth", **settings)

    def translate(path: str) -> dict[str, str]:
        translations, transcripts = speech2text(soundfile.read(path, dtype="float32")[0])
        return {"src_text": transcripts[0][0], "text": translations[0][0]}

    return translate


def recogniser(settings: dict) -> Callable[[list[str]], list[dict[str, str]]]:
    from espnet2.bin.asr_inference import Speech2Text

    speech2text = Speech2Text("config.yaml", "model.pth", **settings)

    def transcribe(paths: list[str]) -> list[dict[str, str]]:
        found = speech2text.batch_decode([soundfile.read(p, dtype="float32")[0] for p in paths])
        return [dict.fromkeys(["src_text", "text"], nbest[0][0]) for nbest in found]

    return transcribe


def text_translator(settings: dict) -> Callable[[str], dict[str, str]]:
    from espnet2.bin.mt_inference import Text2Text
    from espnet2.tasks.mt import MTTask

    text2text = Text2Text("config.yaml", "model.pth", **settings)
    preprocess = MTTask.build_preprocess_fn(text2text.mt_train_args, train=False)

    @cache  # we translate a repeated sentence once, so stock may too
    def translate(text: str) -> dict[str, str]:
        tokens = preprocess("", {"src_text": text})["src_text"]
        return {"src_text": text, "text": text2text(tokens)[0][0]}

    return translate


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    torch.set_num_threads(1)
    make = {"st": speech_translator, "mt": text_translator, "asr": recogniser}[job["task"]]
    decode, inputs = make(job["settings"]), job["inputs"]
    print("ready", flush=True)
    sys.stdin.readline()
    started = time.perf_counter()
    if job["task"] == "asr":
        batches = batched(inputs.values(), job["settings"]["batch_size"])
        found = [texts for batch in batches for texts in decode(list(batch))]
    else:
        found = map(decode, inputs.values())
    texts = dict(zip(inputs, found, strict=True))
    result = {"seconds": time.perf_counter() - started, "texts": texts}
    Path(sys.argv[2]).write_text(json.dumps(result))


if __name__ == "__main__":
    main()
