"""ELAN's annotation files, and the timed segments that they hold."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from espnet_ext.data.media import AUDIO_SUFFIXES
from espnet_ext.data.timed_text import Segment
from espnet_ext.errors import UserError, fault
from espnet_ext.files import canonical

_TRANSCRIPT = {
    "tx", "txt", "transcript", "transcription", "trs", "orth", "orthography", "utterance",
    "sentence", "phrase", "text", "default",
}  # fmt: skip
_TRANSLATION = {"ft", "fte", "ftr", "tf", "tl", "translation", "freetranslation"}
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f]")
_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"


class ElanFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._root = ElementTree.parse(path).getroot()
            self._slots = {
                slot.get("TIME_SLOT_ID"): int(slot.attrib["TIME_VALUE"])
                for slot in self._root.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
            }
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}. Check the path.") from None
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise UserError(
                f"{path}: not an ELAN file ({error}). Save it again from ELAN."
            ) from None
        found = self._root.iterfind("TIER/ANNOTATION/*")
        self._annotations = {each.get("ANNOTATION_ID"): each for each in found}
        links = self._root.findall("HEADER/MEDIA_DESCRIPTOR")
        self._links = sorted(
            links, key=lambda link: not link.get("MIME_TYPE", "").startswith("audio")
        )

    @property
    def origin(self) -> float:
        """The second of the recording at which the file's times start."""
        links = (link for link, _ in self._present())
        origin = next((link.get("TIME_ORIGIN", "") for link in (*links, *self._links)), "")
        return int(origin) / 1000 if origin.isdecimal() else 0.0

    def media(self) -> Path:
        beside = filter(Path.is_file, map(self.path.with_suffix, AUDIO_SUFFIXES))
        for path in (*(path for _, path in self._present()), *beside):
            return Path(os.path.normpath(path.absolute()))
        raise UserError(
            f"{self.path}: its recording is not there. Put it beside this file as "
            f"{self.path.stem}.wav, or link it again in ELAN."
        )

    def _present(self) -> Iterator[tuple[Element, Path]]:
        """The linked files at hand, audio before video. Links are often another machine's."""
        for link in self._links:
            urls = [link.get(key) for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")]
            named = [re.sub("^file:(//)?", "", url).replace("\\", "/") for url in urls if url]
            named += [name.rpartition("/")[2] for name in named]
            paths = (self.path.parent / form for name in named for form in (name, unquote(name)))
            yield from ((link, path) for path in paths if path.is_file())

    def transcripts(self, src_tier: str | None = None) -> list[Segment]:
        tiers = self._tiers(src_tier, _TRANSCRIPT)
        if not tiers:
            raise self._lacks("transcripts", "--src_tier")
        found = [replace(span, transcript=text) for span, text in self._texts(tiers).items()]
        return sorted(found, key=lambda segment: (segment.start, segment.end))

    def pairs(self, src_tier: str | None, tgt_tier: str | None, tgt_lang: str) -> list[Segment]:
        """Each translation, with the transcript of its span if there is one."""
        tiers = self._tiers(tgt_tier, _TRANSLATION)
        tiers = [tier for tier in tiers if tgt_lang.lower() in _words(tier)] or tiers
        if not tiers:
            raise self._lacks("translations", "--tgt_tier")
        sources = [tier for tier in self._tiers(src_tier, _TRANSCRIPT) if tier not in tiers]
        if src_tier and not sources:
            raise self._lacks("transcripts", "--src_tier")
        said, segments = self._texts(sources, "--src_tier"), []
        for span, translation in self._texts(tiers, "--tgt_tier").items():
            twin = span if span in said else _nearest(span, list(said))
            transcript = said.pop(twin) if twin else "" if sources else None
            segments.append(replace(twin or span, transcript=transcript, translation=translation))
        segments += [replace(span, transcript=text, translation="") for span, text in said.items()]
        return sorted(segments, key=lambda segment: (segment.start, segment.end))

    def _tiers(self, given: str | None, usual: set[str]) -> list[Element]:
        """Each speaker's tiers are looked for apart, since they are often set up differently."""
        tiers = self._root.findall("TIER[ANNOTATION]")
        if exact := [tier for tier in tiers if tier.get("TIER_ID") == given]:
            return exact
        found = _fitting(tiers, given, usual)
        for speaker in dict.fromkeys(filter(None, map(_speaker, tiers))):
            if speaker not in map(_speaker, found):
                found += _fitting([t for t in tiers if _speaker(t) == speaker], given, usual)
        return found

    def _texts(self, tiers: Sequence[Element], option: str = "--src_tier") -> dict[Segment, str]:
        """Annotations without times of their own are joined under the one that has them."""
        words: dict[Segment, list[str]] = defaultdict(list)
        owners: dict[Segment, Element] = {}
        for tier in tiers:
            for annotation in tier.iterfind("ANNOTATION/*"):
                times = self._times(annotation)
                if times is None:
                    fault(
                        f"{self.path}: annotation {annotation.get('ANNOTATION_ID')} of "
                        f"'{tier.get('TIER_ID')}' has no times. Align it in ELAN."
                    )
                    continue
                span = Segment(*times, speaker=_speaker(tier))
                if (other := owners.setdefault(span, tier)) is not tier:
                    raise UserError(
                        f"{self.path}: the tiers '{other.get('TIER_ID')}' and "
                        f"'{tier.get('TIER_ID')}' both fit. Name one with {option}."
                    )
                words[span].append(annotation.findtext("ANNOTATION_VALUE", ""))
        return {span: canonical(" ".join(parts)) for span, parts in words.items()}

    def _times(self, annotation: Element | None) -> tuple[float, float] | None:
        for _ in range(20):  # far deeper than any real hierarchy, and not endless on a circle
            if annotation is not None and annotation.tag == "REF_ANNOTATION":
                annotation = self._annotations.get(annotation.get("ANNOTATION_REF"))
        if annotation is None:
            return None
        start, end = (self._slots.get(annotation.get(f"TIME_SLOT_REF{n}")) for n in (1, 2))
        return None if start is None or end is None or end < start else (start / 1000, end / 1000)

    def _lacks(self, what: str, option: str) -> UserError:
        tiers = self._root.iterfind("TIER[ANNOTATION]")
        known = ", ".join(
            f"{t.get('TIER_ID')} (type {t.get('LINGUISTIC_TYPE_REF')})" for t in tiers
        )
        return UserError(
            f"{self.path}: found no tier of {what}. Give its type or name with {option}. "
            f"The tiers with annotations are: {known or 'none'}."
        )


def _fitting(tiers: Sequence[Element], given: str | None, usual: set[str]) -> list[Element]:
    """By their type, and failing that by their name, less any `@speaker`."""
    wanted = {_plain(given)} if given else usual
    for key in ("LINGUISTIC_TYPE_REF", "TIER_ID"):
        for name in sorted(wanted, key=lambda name: (name in ("default", "text", "phrase"), name)):
            if found := [t for t in tiers if _plain(t.get(key, "").partition("@")[0]) == name]:
                return found
    return [] if given else [tier for tier in tiers if _words(tier) & usual - {"default"}]


def _speaker(tier: Element) -> str | None:
    return tier.get("TIER_ID", "").partition("@")[2] or tier.get("PARTICIPANT") or None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _words(tier: Element) -> set[str]:
    names = (tier.get(key, "") for key in ("LINGUISTIC_TYPE_REF", "TIER_ID", "LANG_REF"))
    return {word for name in names for word in re.split(r"[\W_]", name.partition("@")[0].lower())}


def _nearest(span: Segment, others: Sequence[Segment]) -> Segment | None:
    """Of tiers that were aligned one by one: the annotation that shares most of this one's time."""

    def shared(other: Segment) -> float:
        both = min(span.end, other.end) - max(span.start, other.start)
        return both / max(span.end - span.start, other.end - other.start, 1e-3)

    close = [other for other in others if shared(other) > 0.5]
    return max(
        close, key=lambda other: (other.speaker == span.speaker, shared(other)), default=None
    )


def to_elan(segments: Sequence[Segment], media: Path | None, folder: Path) -> str:
    """A transcript tier for each speaker, with the translations below it. It is for `folder`."""
    date = datetime.now(UTC).isoformat(timespec="seconds")
    schema = {_SCHEMA: "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"}
    root = Element("ANNOTATION_DOCUMENT", schema, AUTHOR="", DATE=date, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if media:
        kinds = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mov": "video/quicktime"}
        SubElement(
            header, "MEDIA_DESCRIPTOR", MEDIA_URL=media.absolute().as_uri(),
            MIME_TYPE=kinds.get(media.suffix.lower(), "audio/*"),
            RELATIVE_MEDIA_URL=f"./{os.path.relpath(media, folder)}",
        )  # fmt: skip
    order = SubElement(root, "TIME_ORDER")
    for n, time in enumerate(t for segment in segments for t in (segment.start, segment.end)):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{n + 1}", TIME_VALUE=f"{time * 1000:.0f}")
    for speaker in dict.fromkeys(segment.speaker for segment in segments) or [None]:
        root.extend(_speakers_tiers(segments, speaker))
    for name, more in (
        ("transcript", {"TIME_ALIGNABLE": "true"}),
        ("translation", {"TIME_ALIGNABLE": "false", "CONSTRAINTS": "Symbolic_Association"}),
    ):
        SubElement(root, "LINGUISTIC_TYPE", more, LINGUISTIC_TYPE_ID=name)
    SubElement(root, "CONSTRAINT", STEREOTYPE="Symbolic_Association", DESCRIPTION="One to one")
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"


def _speakers_tiers(segments: Sequence[Segment], speaker: str | None) -> Iterator[Element]:
    tag, who = (f"@{speaker}", {"PARTICIPANT": speaker}) if speaker else ("", {})
    for kind in ("transcript", "translation"):
        tier = Element("TIER", who, TIER_ID=kind + tag, LINGUISTIC_TYPE_REF=kind)
        for n, segment in enumerate(segments):
            if segment.speaker != speaker:
                continue
            first, second, holder = 2 * n + 1, 2 * n + 2, SubElement(tier, "ANNOTATION")
            if kind == "transcript":
                slots = {"TIME_SLOT_REF1": f"ts{first}", "TIME_SLOT_REF2": f"ts{second}"}
                own = SubElement(holder, "ALIGNABLE_ANNOTATION", slots, ANNOTATION_ID=f"a{first}")
            else:
                ids = {"ANNOTATION_ID": f"a{second}", "ANNOTATION_REF": f"a{first}"}
                own = SubElement(holder, "REF_ANNOTATION", ids)
            SubElement(own, "ANNOTATION_VALUE").text = _NOT_XML.sub(
                "", getattr(segment, kind) or ""
            )
        if kind == "translation":
            tier.set("PARENT_REF", f"transcript{tag}")
        yield tier
