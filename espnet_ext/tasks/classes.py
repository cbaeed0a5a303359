"""ESPnet's ST, ASR, MT and LM tasks, on our trainer and layers."""

import argparse
from typing import Any

from espnet2.asr.decoder.transformer_decoder import TransformerDecoder, TransformerMDDecoder
from espnet2.tasks.asr import ASRTask
from espnet2.tasks.lm import LMTask
from espnet2.tasks.st import STTask

from espnet_ext.models.mt import MTModel
from espnet_ext.models.st import STModel
from espnet_ext.nets.faster import speed_up
from espnet_ext.nets.stepping import SteppingDecoder
from espnet_ext.tasks.mt import WiderMTTask
from espnet_ext.tasks.trainer import SafeTrainer


class _Task:
    trainer = SafeTrainer

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> Any:
        model = super().build_model(args)  # type: ignore[misc]
        speed_up(model, fused_attention=getattr(args, "ngpu", 0) > 0)
        return model


class Asr(_Task, ASRTask):
    pass


class Lm(_Task, LMTask):
    pass


class Mt(_Task, WiderMTTask):
    pass


class St(_Task, STTask):
    @classmethod
    def build_model(cls, args: argparse.Namespace) -> STModel:
        conf = getattr(args, "extra_asr_decoder_conf", {})
        if getattr(args, "extra_asr_decoder", None) == "transformer_md":
            # Stock ESPnet trains only under this name and searches only under the other.
            _require(not conf.pop("use_speech_attn", False), "the ASR decoder has one input: "
                     "remove use_speech_attn from extra_asr_decoder_conf")  # fmt: skip
            args.extra_asr_decoder = "transformer"
        if getattr(args, "md_encoder", None):
            _require(args.extra_asr_decoder, "md_encoder needs an extra_asr_decoder")
        model = super().build_model(args)
        model.__class__ = STModel  # ESPnet's builder names its own class
        # ESPnet accepts the rate at the top level too, and then ignores it.
        model.ctc_sample_rate = model.ctc_sample_rate or getattr(args, "ctc_sample_rate", 0.0)
        _check(model)
        return model


TASKS: dict[str, Any] = {"st": St, "asr": Asr, "mt": Mt, "lm": Lm}


def _check(model: STModel) -> None:
    has_asr_decoder = getattr(model, "extra_asr_decoder", None) is not None
    _require(model.st_mtlalpha < 1, "st_mtlalpha must be below 1")
    _require(0 <= model.ctc_sample_rate <= 1, "ctc_sample_rate must be between 0 and 1")
    _require(
        not model.use_multidecoder
        or model.md_encoder.output_size() == model.decoder.output_layer.in_features,
        "md_encoder_conf's output_size must be the speech encoder's",
    )
    _require(model.mt_weight == 0, "mt_weight must be 0: there is no auxiliary MT task")
    _require(
        has_asr_decoder or model.asr_weight == 0 or model.mtlalpha == 1,
        "asr_weight needs an extra_asr_decoder, or mtlalpha 1 for CTC alone",
    )
    _require(
        has_asr_decoder or not model.use_multidecoder,
        "md_encoder needs asr_weight above 0 and mtlalpha below 1",
    )
    _require(
        model.use_multidecoder or not model.use_speech_attn,
        "speech attention needs an md_encoder; an encoder-decoder has 'decoder: transformer'",
    )
    _require(
        model.ctc_sample_rate == 0 or (model.use_multidecoder and model.mtlalpha > 0),
        "ctc_sample_rate needs an md_encoder and mtlalpha above 0",
    )


def require_searchable(model: Any) -> None:
    """Refuse what the search cannot decode, before it is trained."""
    for name in ("decoder", "extra_asr_decoder"):
        decoder = getattr(model, name, None)
        if decoder is not None and not isinstance(decoder, SteppingDecoder):
            _require(
                type(decoder) in (TransformerDecoder, TransformerMDDecoder)
                and not decoder.decoders[0].concat_after,
                f"{name} must be transformer or transformer_md, without concat_after",
            )
    if hasattr(model, "lm"):
        _require(
            type(model.lm).__name__ in ("SequentialRNNLM", "TransformerLM"),
            "lm must be seq_rnn or transformer",
        )
    elif not isinstance(model, MTModel):
        _require(hasattr(model.frontend, "hop_length"), "frontend must be default")


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)
