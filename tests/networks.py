"""Tiny random checkpoints of each kind of pretrained network, as `transformers` saves them."""

import json

import torch
import transformers

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_attention_heads": 2,
    "num_hidden_layers": 3,
    "conv_dim": [16] * 7,
    "num_conv_pos_embeddings": 8,
    "num_conv_pos_embedding_groups": 2,
}
QUANTIZER = {"num_codevectors_per_group": 20, "codevector_dim": 16, "proj_codevector_dim": 16}
LAYER_NORM = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
WHISPER = {"d_model": 32, "encoder_layers": 3, "decoder_layers": 1, "vocab_size": 8}
WHISPER |= {f"{part}_attention_heads": 2 for part in ("encoder", "decoder")}
WHISPER |= {f"{part}_ffn_dim": 48 for part in ("encoder", "decoder")}
WHISPER |= {f"{name}_token_id": 1 for name in ("pad", "bos", "eos", "decoder_start")}
KINDS = {
    "group norm": {"model_type": "wav2vec2", **SIZES, **QUANTIZER},
    "xlsr": {"model_type": "wav2vec2", **SIZES, **QUANTIZER, **LAYER_NORM},
    "hubert": {"model_type": "hubert", **SIZES},
    "mhubert": {"model_type": "hubert", **SIZES, "conv_pos_batch_norm": True},
    "wavlm": {"model_type": "wavlm", **SIZES, **LAYER_NORM},
    "whisper": {"model_type": "whisper", **WHISPER},
}


def save(folder, kind="group norm", head="AutoModel", letters=()):
    """Return the network and its feature extractor. `letters` are those of a CTC head."""
    torch.manual_seed(0)
    vocabulary = ["<pad>", "<s>", "</s>", "<unk>", "|", *letters]
    more = {"vocab_size": len(vocabulary)} if letters else {}
    config = transformers.AutoConfig.for_model(**KINDS[kind] | more)
    network = getattr(transformers, head).from_config(config).eval()
    with torch.no_grad():
        for name, parameter in network.named_parameters():  # fresh norms and biases hide faults
            if "embed_positions" not in name:
                parameter += 0.1 * torch.randn_like(parameter)
    reader = getattr(
        transformers, f"{'Whisper' if kind == 'whisper' else 'Wav2Vec2'}FeatureExtractor"
    )()
    network.save_pretrained(folder)
    reader.save_pretrained(folder)
    if letters:
        (folder / "vocab.json").write_text(json.dumps({t: n for n, t in enumerate(vocabulary)}))
    return network, reader
