"""ESPnet's text cases: ``tc`` as written, ``lc`` lowercased, ``lc.rm`` also unpunctuated."""

import regex

from espnet_ext.files import canonical

CASES = ("tc", "lc", "lc.rm")

_APOSTROPHE = regex.compile(r"(?<=[\p{L}\p{M}])’(?=\p{L})")
# As in ESPnet, marks are deleted rather than turned into spaces, ASCII symbols count as marks,
# and apostrophes stay, since they spell words (l'homme, ng'ombe).
_PUNCTUATION = regex.compile(r"[^\P{P}']|[$+<=>^`|~]")


def normalize(sentence: str, case: str) -> str:
    if case != "tc":
        sentence = sentence.lower()
    if case == "lc.rm":
        sentence = _PUNCTUATION.sub("", _APOSTROPHE.sub("'", sentence))
    return canonical(sentence)
