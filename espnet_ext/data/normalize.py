"""ESPnet's text cases: ``tc`` as written, ``lc`` lowercased, ``lc.rm`` also unpunctuated."""

from collections.abc import Callable, Iterable
from functools import cache

import regex

from espnet_ext.files import canonical

CASE_MARKS = {"tc": ("capitals", "punctuation"), "lc": ("punctuation",), "lc.rm": ()}
CASES = tuple(CASE_MARKS)

_APOSTROPHE = regex.compile(r"(?<=[\p{L}\p{M}])’(?=\p{L})")
# As in ESPnet, marks are deleted rather than turned into spaces, ASCII symbols count as marks,
# and apostrophes stay, since they spell words (l'homme, ng'ombe).
_PUNCTUATION = regex.compile(r"[^\P{P}']|[$+<=>^`|~]")
_MARKS = {"capitals": regex.compile(r"\p{Lu}"), "punctuation": regex.compile(r"[.,?!،؟。，？]")}


def marks_in(texts: Iterable[str], share: float = 0.0) -> set[str]:
    """Which of capitals and punctuation occur, in more than `share` of the texts."""
    texts = list(texts)
    return {
        name
        for name, pattern in _MARKS.items()
        if sum(bool(pattern.search(text)) for text in texts) > share * len(texts)
    }


def normalize(sentence: str, case: str) -> str:
    if case != "tc":
        sentence = sentence.lower()
    if case == "lc.rm":
        sentence = _PUNCTUATION.sub("", _APOSTROPHE.sub("'", sentence))
    return canonical(sentence)


def respeller(alphabet: set[str]) -> Callable[[str], str]:
    """Lowers the capitals that `alphabet` lacks, and drops the punctuation that it lacks."""

    @cache
    def respell(character: str) -> str:
        if character in alphabet:
            return character
        twin = {"’": "'", "'": "’"}.get(character)
        if twin:
            return twin if twin in alphabet else ""
        return normalize(character, "lc.rm")

    return lambda sentence: canonical("".join(map(respell, sentence)))
