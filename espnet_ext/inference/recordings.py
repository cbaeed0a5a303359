"""Whole recordings to timed text: what `espnet_ext.load` and `espnet-ext translate` give."""

import itertools
import logging
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soxr

from espnet_ext.data.audio import OVERSHOOT_S, Clip, Recording, Samples
from espnet_ext.data.elan import ElanFile
from espnet_ext.data.media import LONGEST_S, as_wav
from espnet_ext.data.normalize import normalize
from espnet_ext.data.timed_text import Segment
from espnet_ext.errors import UserError
from espnet_ext.inference import activity, adaptation, cascade
from espnet_ext.inference.decoding import decode
from espnet_ext.inference.loading import load_model
from espnet_ext.inference.packs import Bundle
from espnet_ext.inference.settings import settings_for
from espnet_ext.inference.subnets import check_settings, subnets
from espnet_ext.inference.text import translate_texts
from espnet_ext.inference.translation import Translation, read_transcript
from espnet_ext.tasks.training import require_gpus

_MAX_SEGMENT_S, _ONE_SENTENCE_S = 15.0, 8.0
_PAUSE_S = 0.8
_AT_ONCE_S = 1800

log = logging.getLogger(__name__)

type Audio = str | Path | np.ndarray
type Words = str | Sequence[Segment]
type Transcript = Words | Path | None


@dataclass(frozen=True)
class _Held:
    samples: Samples

    def read(self, rate: int) -> Samples:
        return self.samples


class _Cut(NamedTuple):
    file: Path | None
    samples: Samples
    segments: list[Segment]


class SpeechTranslator:
    def __init__(
        self,
        bundle: Bundle,
        *,
        device: str,
        jobs: int,
        written: Mapping[str, Any],
        given: Mapping[str, Any],
        adapt: Path | None = None,
        max_segment: float | None = None,
        pause: float | None = None,
    ) -> None:
        place = str(bundle.model.config_path.parent)
        if bundle.model.task not in ("st", "asr"):
            raise UserError("This model does not hear speech. `espnet-ext decode` translates text.")
        if bundle.mt_model:
            cascade.check_join(bundle.model, bundle.mt_model)
        self.info = bundle.info
        self._bundle, self._running = bundle, dict[str, Any](device=device, jobs=jobs)
        longest = max_segment or bundle.info.get("max_segment")
        self._max_segment, self._uncut = longest or _MAX_SEGMENT_S, longest or _ONE_SENTENCE_S
        self._usual = max_segment or bundle.info.get("usual_segment") or self._max_segment
        self._pause = pause or _PAUSE_S
        require_gpus(int(device == "cuda"))
        if adapt:
            self._scratch = tempfile.TemporaryDirectory(prefix="espnet-ext-")
            lm = Path(self._scratch.name, "adapted.arpa")
            adaptation.estimate_for(bundle.model, adapt, lm, device)
            given = {**given, "src_mixed_ngram_file": lm}
        self._settings = settings_for(bundle, written, given, "Decoding settings")
        if self._settings.model.intermediates == "gold":
            raise UserError("Give transcripts with --transcript, and set intermediates to search.")
        trained = load_model(bundle.model, device)
        self._rate, self._nets = trained.rate, subnets(trained.model)
        check_settings(self._nets, self._settings.model, place)

    def translate(
        self,
        audio: Audio,
        *,
        rate: int | None = None,
        transcript: Transcript = None,
        src_tier: str | None = None,
    ) -> Translation:
        """Translate a file, an array of samples at `rate`, or an ELAN file's transcripts.

        `transcript` is translated in place of the model's own: the words of a short clip,
        corrected segments, or a corrected text, JSON or ELAN file.
        """
        if not isinstance(audio, np.ndarray) and Path(audio).suffix.lower() == ".eaf":
            audio, transcript = ElanFile(Path(audio)).media(), transcript or Path(audio)
        if isinstance(transcript, str | Path):
            transcript = read_transcript(transcript, src_tier)
        return self._finish([self._cut(audio, rate, transcript)], transcript is not None)[0]

    def translate_each(self, files: Iterable[str | Path]) -> Iterator[Translation | UserError]:
        """In order, and faster than one by one. A file that cannot be read gives its error."""
        waiting: list[_Cut | UserError] = []
        samples = 0
        for file in files:
            try:
                waiting.append(cut := self._cut(file, None, None))
                samples += len(cut.samples)
            except UserError as error:
                waiting.append(error)
            if samples > _AT_ONCE_S * self._rate:
                yield from self._flush(waiting)
                samples = 0
        yield from self._flush(waiting)

    def _flush(self, waiting: list[_Cut | UserError]) -> Iterator[Translation | UserError]:
        done = iter(self._finish([each for each in waiting if isinstance(each, _Cut)], False))
        yield from (each if isinstance(each, UserError) else next(done) for each in waiting)
        waiting.clear()

    def _cut(self, audio: Audio, rate: int | None, transcript: Words | None) -> _Cut:
        file = None if isinstance(audio, np.ndarray) else Path(audio)
        samples = _read(file, self._rate) if file else _converted(audio, rate, self._rate)
        seconds, name = len(samples) / self._rate, file or "The audio"
        if transcript is not None:
            return _Cut(file, samples, self._given(transcript, seconds, name))
        if seconds <= self._uncut and not activity.is_silent(samples):
            return _Cut(file, samples, [Segment(0.0, round(seconds, 3))])
        heard = (
            samples
            if self._rate == activity.RATE
            else soxr.resample(samples, self._rate, activity.RATE)
        )
        spans = activity.speech_segments(heard, self._max_segment, self._usual, self._pause)
        if not spans:
            log.warning("%s: found no speech.", name)
        times = [(round(n / activity.RATE, 3) for n in (span.start, span.stop)) for span in spans]
        return _Cut(file, samples, [Segment(start, end) for start, end in times])

    def _given(self, given: Words, seconds: float, name: object) -> list[Segment]:
        if not (self._bundle.mt_model or self._nets.md_encoder):
            raise UserError("Only a multi-decoder or a cascade translates from a given transcript.")
        segments = (
            [Segment(0.0, round(seconds, 3), given)] if isinstance(given, str) else list(given)
        )
        longest = self._settings.model.max_clip_duration
        for each in segments:
            if each.end > seconds + OVERSHOOT_S:
                raise UserError(
                    f"{name} ends at {seconds:.2f} s, but its transcript reaches {each.end:g} s. "
                    "Check that they belong together."
                )
            if each.end - each.start > longest and not self._bundle.mt_model:
                raise UserError(
                    f"{name}: the transcript from {each.start:g} s covers over {longest:g} s. Give "
                    "times for its sentences, as in the text, JSON or ELAN output."
                )
        return segments

    def _finish(self, cuts: Sequence[_Cut], is_given: bool) -> list[Translation]:
        count = itertools.count(1)
        keys = [
            [
                f"#{next(count)}, {cut.file.name if cut.file else 'audio'} at {each.start:.1f} s"
                for each in cut.segments
            ]
            for cut in cuts
        ]
        clips, typed = {}, {}
        for cut, own in zip(cuts, keys, strict=True):
            parts = activity.with_margins(cut.samples, self._rate, cut.segments)
            for key, each, part in zip(own, cut.segments, parts, strict=True):
                clips[key], typed[key] = _Held(part), each.transcript or ""
        said, translated = self._texts(clips, typed if is_given else None) if clips else ({}, {})
        return [
            Translation(
                cut.file,
                [
                    replace(each, transcript=said.get(key), translation=translated.get(key))
                    for key, each in zip(own, cut.segments, strict=True)
                ],
            )
            for cut, own in zip(cuts, keys, strict=True)
        ]

    def _texts(
        self, clips: Mapping[str, _Held], typed: dict[str, str] | None
    ) -> tuple[dict[str, str], dict[str, str]]:
        model, second = self._bundle.model, self._bundle.mt_model
        durations = {key: len(clip.samples) / self._rate for key, clip in clips.items()}
        options, decoding = self._running | {"durations": durations}, self._settings.model
        if typed is None:
            decoded = decode(model, clips, decoding, translate=not second, **options)
            said, translated = decoded.best("src"), decoded.best("tgt")
        else:
            case = adaptation.source_case(second or model)
            said = {key: normalize(text, case) for key, text in typed.items()}
            translated = dict.fromkeys(said, "")
            if not second and (spoken := {key: clips[key] for key in clips if said[key]}):
                gold = decoding.model_copy(update={"intermediates": "gold"})
                options["durations"] = {key: durations[key] for key in spoken}
                translated |= decode(model, spoken, gold, transcripts=said, **options).best("tgt")
        if second and self._settings.mt_model:
            translated = translate_texts(
                second, said, self._settings.mt_model, **self._running
            ).best("tgt")
        return typed or said, translated


def _read(file: Path, rate: int) -> Samples:
    recording = Recording(file)
    if file.is_dir() or recording.is_empty_file():
        raise UserError(
            f"{file} is {'a folder' if file.is_dir() else 'empty'}. Give audio or video files."
        )
    try:
        if recording.header().seconds > LONGEST_S:
            raise UserError(f"{file} lasts over {LONGEST_S // 3600} hours. Cut it into parts.")
        return Clip(recording).read(rate)
    except OSError as error:
        raise UserError(f"{file}: {error.strerror}. Check the file.") from None
    finally:
        as_wav.cache_clear()


def _converted(audio: Any, given: int | None, rate: int) -> Samples:
    if not given or audio.ndim > 2 or audio.dtype.kind not in "fi" or not np.isfinite(audio).all():
        raise UserError("Give finite samples, as (frames,) or (frames, channels), and their rate=.")
    samples = audio.astype(np.float32) / (
        1 if audio.dtype.kind == "f" else 2 ** (8 * audio.itemsize - 1)
    )
    samples = (
        samples.mean(axis=int(len(samples) > samples.shape[1])) if samples.ndim == 2 else samples
    )
    return samples if given == rate else soxr.resample(samples, given, rate)
