"""A batch of audio to text, with a multi-decoder, an encoder-decoder or a recogniser."""

from collections.abc import Sequence

import torch

from espnet_ext.config.decoding import Decoding
from espnet_ext.data.audio import Samples
from espnet_ext.errors import UserError
from espnet_ext.inference.encoding import SpeechEncoder, encode_intermediates
from espnet_ext.inference.loading import Trained
from espnet_ext.inference.passes import Pass
from espnet_ext.inference.results import Candidate, Result
from espnet_ext.inference.subnets import check_settings, require_transcripts, subnets
from espnet_ext.nets.frames import encoder_frames
from espnet_ext.nets.sequences import greedy_ctc, pad_tokens
from espnet_ext.scorers.transformer import Memory
from espnet_ext.search.beam import Hypothesis


class Translator:
    def __init__(
        self, trained: Trained, decoding: Decoding, device: str, translate: bool = True
    ) -> None:
        """Without `translate`, only the first pass runs."""
        place = str(trained.files.config_path.parent)
        if trained.files.task == "lm":
            raise UserError(f"{place} is a language model. Give a speech model.")
        self.rate = trained.rate
        self._model, self._mode = trained.model, decoding.intermediates
        self._nets = nets = subnets(trained.model)
        check_settings(nets, decoding, place)
        if not translate:
            require_transcripts(nets, place)
        self._encode = SpeechEncoder(trained.model, device)
        self._asr = self._st = None
        if nets.asr is not None:
            tokenizer = trained.tokenizer("src_" if nets.st else "")
            self._asr = Pass(nets.asr, tokenizer, decoding.transcription(), device)
        if nets.st is not None and translate:
            self._st = Pass(nets.st, trained.tokenizer(), decoding.translation(), device)

    def can_spell(self, transcript: str) -> bool:
        assert self._asr is not None
        tokenizer = self._asr.tokenizer
        return tokenizer.decode(tokenizer.encode(transcript)) == transcript

    @torch.inference_mode()
    def __call__(
        self, clips: Sequence[Samples], given: Sequence[str] | None = None
    ) -> list[Result]:
        """`given` holds the transcripts, where the settings ask for gold ones."""
        empty = [[Candidate("", 0.0)] if side else None for side in (self._asr, self._st)]
        results = [Result(empty[0], empty[1], too_short=True)] * len(clips)
        usable = [n for n, clip in enumerate(clips) if encoder_frames(self._model, len(clip))]
        if not usable:
            return results
        lower, upper = self._encode([clips[n] for n in usable])
        found = self._transcribe(lower, given and [given[n] for n in usable])
        translations = self._translate(lower, upper, found)
        for row, n in enumerate(usable):
            transcript = self._asr.spell(found[row]) if self._asr else None
            results[n] = Result(
                [Candidate(given[n], 0.0)] if given else transcript,
                self._st.spell(translations[row]) if self._st else None,
            )
        return results

    def _transcribe(self, speech: Memory, given: Sequence[str] | None) -> list[list[Hypothesis]]:
        states, frames = speech
        if self._asr is None:
            return []
        if self._mode == "search":
            return self._asr.search(speech, [speech], frames)
        if self._mode == "greedy_ctc":
            transcripts = greedy_ctc(self._model.ctc.ctc_lo(states), frames)
        else:
            assert given is not None
            transcripts = [self._asr.tokenizer.encode(text) for text in given]
        return [[Hypothesis(tokens, 0.0)] for tokens in transcripts]

    def _translate(
        self, lower: Memory, upper: Memory, transcripts: list[list[Hypothesis]]
    ) -> list[list[Hypothesis]]:
        if self._st is None:
            return []
        # ESPnet's cap is the decoder's input length, which cuts a translation that outgrows its
        # transcript. Ours is a token for each frame, twice the transcript, or 20 at the least.
        memories, limits = [upper], upper[1].clamp(min=20)
        if self._nets.md_encoder is not None:
            tokens, lengths = pad_tokens([best.tokens for best, *_ in transcripts], lower[0].device)
            _, hidden = self._model.intermediates(*lower, tokens, lengths)
            encoded = encode_intermediates(self._nets.md_encoder, hidden, lengths + 1)
            memories = [upper, encoded] if self._model.use_speech_attn else [encoded]
            limits = torch.maximum(limits, 2 * lengths)
        if self._st.tokenizer.kind == "char":
            limits = 2 * limits
        return self._st.search(upper, memories, limits)
