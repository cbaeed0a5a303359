"""One single-thread job of stock ESPnet's Speech2Text. It imports nothing of ours.

Reads a JSON job from the file named first, and writes its results to the file named second.
It prints a line once loaded, and starts at a line of input, so that all jobs run together.
"""

import json
import sys
import time
from pathlib import Path

import soundfile
import torch
from espnet2.bin.st_inference import Speech2Text


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    torch.set_num_threads(1)
    speech2text = Speech2Text("config.yaml", "model.pth", **job["settings"])
    print("ready", flush=True)
    sys.stdin.readline()
    started = time.perf_counter()
    texts = {}
    for key, path in job["clips"].items():
        translations, transcripts = speech2text(soundfile.read(path, dtype="float32")[0])
        texts[key] = {"src_text": transcripts[0][0], "text": translations[0][0]}
    result = {"seconds": time.perf_counter() - started, "texts": texts}
    Path(sys.argv[2]).write_text(json.dumps(result))


if __name__ == "__main__":
    main()
