"""Synthesise the mini Spanish-English corpus: make_corpus.py OUT_DIR (needs espeak-ng).

The grammar is small enough to learn in minutes, yet cannot be translated word by word: adjectives,
possessors, clitics and the subjects of questions all move, and dropped subjects must be restored.
The seed fixes texts and segments. Ogg files also hold a random serial number, so their bytes vary.
"""

import argparse
import io
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np
import soundfile
import soxr

SEED = 2021
RATE = 16000
COMPRESSION = 0.987  # about 10 kbit/s; from 0.99 on, Opus drops everything above 4 kHz
PER_RECORDING = 30
# Utterances and the seconds between them. Pauses cost bytes, so only the recordings that
# someone may want to segment automatically get natural ones.
SPLITS = {"train": (1680, 0.0), "valid": (60, 0.5), "test": (100, 0.5)}
VOICES = {
    "f1": "es+f1",
    "f2": "es-419+f2",
    "f3": "es+f3",
    "f4": "es-419+f4",
    "m1": "es-419+m1",
    "m2": "es+m2",
    "m3": "es-419+m3",
    "m4": "es+m4",
}

Pair = tuple[str, str]  # Spanish, English

NAMES = [(name, name) for name in ("Ana", "Pedro", "María", "Luis")]
PEOPLE = [
    *NAMES,
    ("la niña", "the girl"),
    ("el niño", "the boy"),
    ("la mujer", "the woman"),
    ("el hombre", "the man"),
    ("mi madre", "my mother"),
    ("mi hijo", "my son"),
]
THINGS = [  # Spanish, English, feminine
    ("coche", "car", False),
    ("libro", "book", False),
    ("barco", "boat", False),
    ("casa", "house", True),
    ("mesa", "table", True),
    ("silla", "chair", True),
]
ADJECTIVES = [
    ("rojo", "red"),
    ("nuevo", "new"),
    ("viejo", "old"),
    ("grande", "big"),
    ("verde", "green"),
]
ARTICLES = ("el", "la", "los", "las")  # indexed by feminine + 2 * plural
CLITICS = [("lo", "it"), ("la", "it"), ("los", "them"), ("las", "them")]
PRONOUNS = ("I", "we", "they")
THIRD = len(PRONOUNS)  # only the third person singular keeps its subject in Spanish
TRADE = [  # the forms for I, we, they and she
    ("compro compramos compran compra", "buy"),
    ("vendo vendemos venden vende", "sell"),
]
HAVE = ("tengo tenemos tienen tiene", "have")
WANT = ("quiero queremos quieren quiere", "want")
INFINITIVES = [("comprar", "buy"), ("vender", "sell")]
ADVERBS = [("también", "also"), ("todavía", "still"), ("ya no", "no longer")]


def adjective(rng: Random, feminine: bool, plural: bool) -> Pair:
    es, en = rng.choice(ADJECTIVES)
    if feminine and es.endswith("o"):
        es = es[:-1] + "a"
    return es + "s" * plural, en


def thing(rng: Random, definite: bool = False, bare: bool = False) -> tuple[Pair, bool, bool]:
    """Return a noun phrase, and whether it is feminine and plural. A bare one has no adjective."""
    es, en, feminine = rng.choice(THINGS)
    plural = rng.random() < 0.45
    es, en = es + "s" * plural, en + "s" * plural
    if not bare and rng.random() < 0.7:
        es_adjective, en_adjective = adjective(rng, feminine, plural)
        es, en = f"{es} {es_adjective}", f"{en_adjective} {en}"
    article = ARTICLES[feminine + 2 * plural]
    kind = rng.choice(["owned", "the", "my", "owned" if definite else "some"])
    if kind == "owned":
        es_owner, en_owner = rng.choice(PEOPLE)
        pair = f"{article} {es} de {es_owner}".replace(" de el ", " del "), f"{en_owner}'s {en}"
    elif kind == "the":
        pair = f"{article} {es}", f"the {en}"
    elif kind == "my":
        pair = f"mi{'s' * plural} {es}", f"my {en}"
    elif plural:
        pair = rng.choice([(f"dos {es}", f"two {en}"), (f"tres {es}", f"three {en}")])
    else:
        pair = f"un{'a' * feminine} {es}", f"{'an' if en[0] in 'aeiou' else 'a'} {en}"
    return pair, feminine, plural


def subject(rng: Random) -> tuple[Pair, int]:
    person = rng.choice([0, 1, 2, THIRD, THIRD, THIRD])
    return rng.choice(PEOPLE) if person == THIRD else ("", PRONOUNS[person]), person


def predicate(rng: Random, person: int) -> Pair:
    """Return a verb with its object: conjugated in Spanish, in the base form in English."""
    forms, en = rng.choice([*TRADE, HAVE, WANT])
    es = forms.split()[person]
    if en == "want" and rng.random() < 0.6:
        es_infinitive, en_infinitive = rng.choice(INFINITIVES)
        es, en = f"{es} {es_infinitive}", f"want to {en_infinitive}"
    if en != "want" and rng.random() < 0.3:  # "la quiere" would be read as "loves her"
        es_clitic, en_clitic = rng.choice(CLITICS)
        return f"{es_clitic} {es}", f"{en} {en_clitic}"
    (es_thing, en_thing), _, _ = thing(rng)
    return f"{es} {es_thing}", f"{en} {en_thing}"


def third_person(en: str) -> str:
    verb, rest = en.split(" ", 1)
    return f"{'has' if verb == 'have' else verb + 's'} {rest}"


def statement(rng: Random) -> Pair:
    (es_subject, en_subject), person = subject(rng)
    es, en = predicate(rng, person)
    if rng.random() < 0.3:
        return f"{es_subject} no {es}.", f"{en_subject} do{'es' * (person == THIRD)} not {en}."
    es_adverb, en_adverb = rng.choice(ADVERBS) if rng.random() < 0.35 else ("", "")
    en = third_person(en) if person == THIRD else en
    return f"{es_subject} {es_adverb} {es}.", f"{en_subject} {en_adverb} {en}."


def description(rng: Random) -> Pair:
    (es, en), feminine, plural = thing(rng, definite=True, bare=True)
    es_verb, en_verb = ("son", "are") if plural else ("es", "is")
    if rng.random() < 0.35:
        es_verb, en_verb = f"no {es_verb}", f"{en_verb} not"
    es_adjective, en_adjective = adjective(rng, feminine, plural)
    return f"{es} {es_verb} {es_adjective}.", f"{en} {en_verb} {en_adjective}."


def question(rng: Random) -> Pair:
    kind = rng.choice(["who", "where", "why"])
    if kind == "who":
        es, en = predicate(rng, THIRD)
        return f"¿quién {es}?", f"who {third_person(en)}?"
    (es, en), _, plural = thing(rng, definite=kind == "where")
    if kind == "where":
        return f"¿dónde está{'n' * plural} {es}?", f"where {'are' if plural else 'is'} {en}?"
    (es_subject, en_subject), person = subject(rng)
    forms, verb = rng.choice([*TRADE, WANT])
    return (
        f"¿por qué {forms.split()[person]} {es_subject} {es}?",
        f"why do{'es' * (person == THIRD)} {en_subject} {verb} {en}?",
    )


def tidy(sentence: str) -> str:
    sentence = " ".join(sentence.split())
    head = 1 + sentence.startswith("¿")
    return sentence[:head].upper() + sentence[head:]


def sentences(rng: Random, count: int) -> list[Pair]:
    """Draw pairs that differ in both languages, so that no split shares a sentence with another."""
    spanish: dict[str, str] = {}
    while len(spanish) < count:
        es, en = map(tidy, rng.choices([statement, description, question], [13, 3, 4])[0](rng))
        if 4 <= len(es.split()) <= 8:
            spanish.setdefault(en, es)
    pairs = [(es, en) for en, es in spanish.items()]
    rng.shuffle(pairs)  # short patterns run out first, which would leave none for the test set
    return pairs


def speak(rng: Random, text: str, voice: str) -> np.ndarray:
    speed, pitch = rng.randint(170, 205), rng.randint(35, 65)
    command = ["espeak-ng", "-v", voice, "-s", str(speed), "-p", str(pitch), "--stdout", text]
    wav = subprocess.run(command, check=True, capture_output=True).stdout
    samples, rate = soundfile.read(io.BytesIO(wav))
    samples = soxr.resample(samples / np.abs(samples).max(), rate, RATE)
    loud = np.flatnonzero(np.abs(samples) > 0.01)
    samples = samples[loud[0] : loud[-1] + 1] * rng.uniform(0.4, 0.8)
    before, after = (rng.randint(RATE // 50, RATE // 10) for _ in range(2))
    after += -(before + len(samples) + after) % (RATE // 100)  # segments are in centiseconds
    return np.pad(samples, (before, after))


def write_split(rng: Random, folder: Path, pairs: list[Pair], pause: float) -> None:
    folder.mkdir(parents=True)
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    gap = np.zeros(round(pause * RATE))
    for offset, (speaker, voice) in enumerate(VOICES.items()):
        script = pairs[offset :: len(VOICES)]
        for first in range(0, len(script), PER_RECORDING):
            recording = f"{speaker}_{folder.name}{first // PER_RECORDING}"
            pieces, start = [gap], len(gap)
            for number, (es, en) in enumerate(script[first : first + PER_RECORDING]):
                speech = speak(rng, es, voice)
                end = start + len(speech)
                utterance = f"{recording}_{number:02d}"
                tables["segments"][utterance] = f"{recording} {start / RATE:.2f} {end / RATE:.2f}"
                tables["utt2spk"][utterance] = speaker
                tables["text.tc.es"][utterance] = es
                tables["text.tc.en"][utterance] = en
                pieces += [speech, gap]
                start = end + len(gap)
            # The tail keeps the last segment in bounds however a reader rounds its end.
            audio = np.pad(np.concatenate(pieces), (0, RATE // 20))
            noise = np.random.default_rng(rng.getrandbits(32)).standard_normal(len(audio))
            audio += noise * audio.std() * 10 ** (-rng.uniform(20, 35) / 20)
            path = folder / f"{recording}.opus"
            soundfile.write(path, audio, RATE, "OPUS", format="OGG", compression_level=COMPRESSION)
            tables["wav.scp"][recording] = path.name
    for name, table in tables.items():
        lines = (f"{key} {value}\n" for key, value in sorted(table.items()))
        (folder / name).write_text("".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_dir", type=Path)
    out_dir = parser.parse_args().out_dir
    if not shutil.which("espeak-ng"):
        parser.error("espeak-ng is not on PATH; install the package of that name")
    if any((out_dir / name).exists() for name in SPLITS):
        parser.error(f"{out_dir} already holds a corpus; choose another folder")
    rng = Random(SEED)
    pairs = sentences(rng, sum(count for count, _ in SPLITS.values()))
    for name, (count, pause) in SPLITS.items():
        write_split(rng, out_dir / name, pairs[:count], pause)
        del pairs[:count]


if __name__ == "__main__":
    main()
