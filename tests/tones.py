"""A toy language that a tiny model learns in seconds: each word is a tone.

`si` and `sí` sound the same. A translation is the words in English, last first.
"""

import numpy as np
import soundfile
import yaml

RATE = 16000
WORDS = {
    "do": (400, "one"),
    "re": (800, "two"),
    "mi": (1300, "three"),
    "fa": (1900, "four"),
    "si": (2700, "if"),
    "sí": (2700, "yes"),
}

LAYER = {"attention_heads": 2, "linear_units": 64, "num_blocks": 1, "dropout_rate": 0.0}
ENCODER = LAYER | {"output_size": 32}
CONFORMER = ENCODER | {"rel_pos_type": "latest", "use_cnn_module": True, "cnn_module_kernel": 7}
TRAINING = {
    "batch_type": "sorted",
    "batch_size": 16,
    "max_epoch": 1,
    "keep_nbest_models": 3,
    "optim": "adam",
    "optim_conf": {"lr": 0.005},
    "num_workers": 0,
    "use_tensorboard": False,
}
SPEECH = TRAINING | {
    "frontend_conf": {"n_fft": 256, "hop_length": 160, "n_mels": 16, "fmax": 3400},
    "encoder": "conformer",
    "encoder_conf": CONFORMER,
    "decoder": "transformer",
    "decoder_conf": LAYER,
}
ENCODER_DECODER = SPEECH | {
    "extra_asr_decoder": "transformer",
    "extra_asr_decoder_conf": LAYER,
    "model_conf": {"asr_weight": 0.5, "mtlalpha": 0.5},
}
MULTI_DECODER = ENCODER_DECODER | {
    "md_encoder": "transformer",
    "md_encoder_conf": ENCODER | {"input_layer": None},
    "decoder": "transformer_md",
    "decoder_conf": LAYER | {"use_speech_attn": True},
}
JOINT = ENCODER_DECODER | {
    "extra_mt_encoder": "transformer",
    "extra_mt_encoder_conf": ENCODER,
    "model_conf": {"asr_weight": 0.3, "mtlalpha": 0.5, "mt_weight": 0.2},
}
W2V = {
    "frontend": "pretrained",
    "frontend_conf": {},
    "normalize": None,
    "encoder": "pretrained",
    "encoder_conf": {"output_size": 32},
}
W2V_ST = SPEECH | W2V
PRETRAINING = TRAINING | {"model_conf": {"num_negatives": 5, "min_perplexity": 0}}
TRANSFORMER_MT = TRAINING | {
    "frontend_conf": {"embed_dim": 32, "positional_dropout_rate": 0.0},
    "encoder": "transformer",
    "encoder_conf": ENCODER,
    "decoder": "transformer",
    "decoder_conf": LAYER,
    "model_conf": {"lsm_weight": 0.1, "share_decoder_input_output_embed": True},
}
MT = {
    "transformer": TRANSFORMER_MT,
    "bilstm": TRANSFORMER_MT
    | {
        "frontend_conf": {"embed_dim": 32},
        "encoder": "bilstm",
        "encoder_conf": {"num_layers": 2, "dropout_rate": 0.0},
        "decoder": "lstm",
        "decoder_conf": {"num_layers": 2, "dropout_rate": 0.0},
    },
    "convs2s": TRANSFORMER_MT
    | {
        "frontend_conf": {"embed_dim": 32},
        "encoder": "convs2s",
        "encoder_conf": {"layers": [[2, 24, 3], [1, 32, 5]], "dropout_rate": 0.0},
        "decoder": "convs2s",
        "decoder_conf": {"layers": [[2, 24, 3], [1, 32, 5], [1, 16, 1]], "dropout_rate": 0.0},
    },
}
RECIPE = {
    "corpus": "corpus",
    "src_lang": "xx",
    "tgt_lang": "en",
    "src_nbpe": 30,
    "tgt_nbpe": 40,
    "src_bpemode": "bpe",
    "st_config": "st.yaml",
    "models": {"md": {}},
    "systems": {"plain": {"model": "md"}},
}


def speak(sentence, seed=0):
    rng = np.random.default_rng(seed)
    parts = [np.zeros(800)]
    for word in sentence.split():
        time = np.arange(rng.integers(2200, 2800)) / RATE
        tone = np.sin(2 * np.pi * WORDS[word][0] * time) * np.hanning(len(time))
        parts += [tone * rng.uniform(0.2, 0.5), np.zeros(640)]
    samples = np.concatenate(parts)
    return (samples + rng.normal(0, rng.uniform(0.003, 0.01), len(samples))).astype(np.float32)


def translate(sentence):
    return " ".join(WORDS[word][1] for word in reversed(sentence.split()))


def sentences(count, seed, words=tuple(WORDS)):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(words, rng.integers(1, 5), replace=False)) for _ in range(count)]


def write_clips(folder, clips):
    """A data directory of {id: samples}."""
    folder.mkdir(parents=True, exist_ok=True)
    for key, samples in clips.items():
        soundfile.write(folder / f"{key}.wav", samples, RATE)
    (folder / "wav.scp").write_text("".join(f"{key} {folder / key}.wav\n" for key in clips))
    return folder


def write_set(folder, texts):
    texts = {f"{folder.name}{number:03d}": text for number, text in enumerate(texts)}
    write_clips(folder, {key: speak(text, seed) for seed, (key, text) in enumerate(texts.items())})
    for name, convert in (("text.tc.xx", str), ("text.tc.en", translate)):
        (folder / name).write_text("".join(f"{k} {convert(t)}\n" for k, t in texts.items()))
    return folder


def write_text_set(folder, texts):
    """No audio. The shipped ASR output hears `si` for `sí`, and nothing in each tenth line."""
    folder.mkdir(parents=True)
    heard = ["" if n % 10 == 3 else text.replace("sí", "si") for n, text in enumerate(texts)]
    files = {"text.tc.xx": texts, "text.tc.en": map(translate, texts), "asr_text": heard}
    for name, lines in files.items():
        (folder / name).write_text("".join(f"u{n:03d} {line}\n" for n, line in enumerate(lines)))


def write_text_recipe(folder, train=40, **changes):
    for seed, (name, count) in enumerate({"train": train, "valid": 10, "test": 30}.items()):
        write_text_set(folder / "corpus" / name, sentences(count, seed))
    write_yaml(folder / "mt.yaml", TRANSFORMER_MT)
    plain = {"models": {"mt": {"task": "mt"}}, "systems": {"mt": {"model": "mt"}}}
    write_yaml(folder / "recipe.yaml", RECIPE | {"mt_config": "mt.yaml"} | plain | changes)
    return folder


def write_recipe(folder, train=32, st=MULTI_DECODER, **changes):
    write_set(folder / "corpus/train", sentences(train, 0))
    write_set(folder / "corpus/valid", sentences(8, 1))
    write_set(folder / "corpus/test", sentences(12, 2, ("do", "re", "mi", "fa")))
    write_yaml(folder / "st.yaml", st)
    write_yaml(folder / "recipe.yaml", RECIPE | changes)
    return folder


def write_yaml(path, values):
    path.write_text(yaml.safe_dump(values, sort_keys=False))


def edit_yaml(path, **changes):
    write_yaml(path, yaml.safe_load(path.read_text()) | changes)
