"""Estimation, against a textbook implementation, KenLM's queries and lmplz's output."""

import lzma
import math
import random
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import kenlm
import pytest
import sentencepiece
from click.testing import CliRunner

from espnet_ext.cli.ngram import ngram
from espnet_ext.errors import UserError
from espnet_ext.lm.estimate import estimate

SHARED = Path(__file__).parents[2] / "shared/models/mboshi_md_small"


def zipf_text(sentences, words, seed=0):
    rng = random.Random(seed)
    names, weights = [f"w{i}" for i in range(words)], [1 / (i + 1) for i in range(words)]
    return [rng.choices(names, weights, k=rng.randint(0, 9)) for _ in range(sentences)]


def entries(arpa):
    rows = (line.split("\t") for line in arpa.split("\n") if "\t" in line)
    return {tuple(row[1].split(" ")): [float(x) for x in row[::2]] for row in rows}


def textbook(sentences, order):
    """Chen and Goodman's recursion on dictionaries. Returns p(word, context)."""
    plain = Counter()
    for sentence in sentences:
        words = ("<s>", *sentence, "</s>")
        for n in range(1, order + 1):
            plain.update(words[i : i + n] for i in range(len(words) - n + 1))
    del plain["<s>",]
    preceded = Counter(gram[1:] for gram in plain)
    counts = {g: c if len(g) == order or g[0] == "<s>" else preceded[g] for g, c in plain.items()}
    discounts, followers = {}, defaultdict(dict)
    for n in range(1, order + 1):
        t = Counter(count for gram, count in counts.items() if len(gram) == n)
        y = t[1] / (t[1] + 2 * t[2])
        discounts[n] = [0] + [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
        if min(discounts[n]) < 0:
            discounts[n] = [0, 0.5, 1, 1.5]
    for gram, count in counts.items():
        followers[gram[:-1]][gram[-1]] = count

    def p(word, context):
        lower = p(word, context[1:]) if context else 1 / (len(followers[()]) + 1)
        seen, d = followers[context], discounts[len(context) + 1]
        if not seen:
            return lower
        count, freed = seen.get(word, 0), sum(d[min(c, 3)] for c in seen.values())
        return (count - d[min(count, 3)] + freed * lower) / sum(seen.values())

    return p


@pytest.mark.parametrize("order", [2, 3, 4])
def test_equals_the_textbook(tmp_path, order):
    # Ending on a singleton keeps lmplz's way of tallying its last n-gram out of the comparison.
    text = [*zipf_text(600, 400), ["last"]]
    estimate(iter(text), order, tmp_path / "lm.arpa")
    model, p = kenlm.Model(str(tmp_path / "lm.arpa")), textbook(text, order)
    for sentence in text[:30] + zipf_text(30, 450, seed=1):
        words = ("<s>", *sentence, "</s>")
        expected = [
            math.log10(p(words[i], words[max(0, i - order + 1) : i])) for i in range(1, len(words))
        ]
        scores = [score for score, _, _ in model.full_scores(" ".join(sentence))]
        assert scores == pytest.approx(expected, abs=1e-5)


@pytest.mark.skipif(not SHARED.exists(), reason="needs the Mboshi model's lmplz output")
def test_equals_lmplz(tmp_path):
    text, arpa = (
        lzma.decompress((SHARED / name).read_bytes()).decode()
        for name in ("src_pieces.txt.xz", "src_4gram.arpa.xz")
    )
    estimate(map(str.split, text.splitlines()), 4, tmp_path / "lm.arpa")
    ours, theirs = entries((tmp_path / "lm.arpa").read_text()), entries(arpa)
    assert list(ours) == list(theirs)
    assert max(math.dist(ours[gram], theirs[gram]) for gram in ours) < 1e-6


AWKWARD = {
    "four sentences": ["a b c", "a b", "c a d", "b"],
    "no singleton": [" ".join(f"s{(i * k) % 30}" for i in range(30)) for k in (1, 7, 11)] * 3,
    "one word": ["a"],
    "special words": ["<s> a <unk> b </s>", "<unk> <UNK> </s> a", "", "b <s> a"],
    "format words": ["\\end\\ %s -1.5", "\\2-grams: # -inf"],
    # As bigrams: 2 singletons, 2 doubletons and 4 tripletons, so the estimate of D2 is zero.
    "zero discount": ["a", "b", "b", "c", "c", "c", "d", "d", "d"],
}


@pytest.mark.parametrize("order", [2, 3, 6])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_texts_load_and_sum_to_one(tmp_path, name, order):
    estimate(map(str.split, AWKWARD[name]), order, tmp_path / "lm.arpa")
    model = kenlm.Model(str(tmp_path / "lm.arpa"))
    grams = entries((tmp_path / "lm.arpa").read_text())
    vocabulary = {gram[0] for gram in grams} - {"<s>"}
    for context in [(), *grams]:
        state = kenlm.State()
        model.NullContextWrite(state)
        for word in context:
            model.BaseScore(state, word, after := kenlm.State())
            state = after
        total = sum(10 ** model.BaseScore(state, word, kenlm.State()) for word in vocabulary)
        assert total == pytest.approx(1, abs=1e-5), context


@pytest.mark.parametrize(
    ("sentences", "order", "message"),
    [
        ([], 3, "no words"),
        ([[], ["<s>", "</s>"]], 3, "no words"),
        ([["a"]], 1, "2 to 6"),
        ([["a"]], 7, "2 to 6"),
        ([["a"], ["b c"]], 3, "Sentence 2"),
        ([[""]], 3, "Sentence 1"),
    ],
)
def test_refusals_leave_no_file(tmp_path, sentences, order, message):
    with pytest.raises(UserError, match=message):
        estimate(sentences, order, tmp_path / "lm.arpa")
    assert not list(tmp_path.iterdir())


def run(*arguments):
    result = CliRunner().invoke(ngram, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_command_reads_untidy_text_as_clean(tmp_path):
    (tmp_path / "my text").write_bytes("\ufeffla\tme\u0300re\r\n\r\n<s> mère  là </s>".encode())
    run(tmp_path / "my text", tmp_path / "new/lm.arpa", "--order", 3)
    estimate([["la", "mère"], ["mère", "là"]], 3, tmp_path / "clean.arpa")
    assert (tmp_path / "new/lm.arpa").read_bytes() == (tmp_path / "clean.arpa").read_bytes()


def test_command_cuts_pieces(tmp_path):
    lines = [" ".join(words) for words in zipf_text(50, 30) if words]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_prefix=tmp_path / "p", vocab_size=20, num_threads=1
    )
    (tmp_path / "text").write_text("\n".join([*lines, "<s> w1 <unk> w2é </s>"]))
    run(tmp_path / "text", tmp_path / "lm.arpa", "--bpemodel", tmp_path / "p.model")
    cut = sentencepiece.SentencePieceProcessor(str(tmp_path / "p.model")).encode_as_pieces
    last = [*cut("w1"), "<unk>", *cut("w2"), "<unk>"]
    estimate([*map(cut, lines), last], 4, tmp_path / "pieces.arpa")
    assert (tmp_path / "lm.arpa").read_bytes() == (tmp_path / "pieces.arpa").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("text ./text", "overwrite"),
        ("link text", "overwrite"),
        ("text blank --bpemodel blank", "overwrite"),
        ("blank lm.arpa", "blank: holds no words"),
        ("absent lm.arpa", "absent: No such file"),
        ("text .", "is a folder"),
        ("text blank/lm.arpa", "can be written"),
        ("text lm.arpa --bpemodel blank", "SentencePiece"),
    ],
)
def test_command_refusals(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("text").write_text("a b\n")
    Path("blank").write_text("\n \n")
    Path("link").symlink_to("text")
    with pytest.raises(UserError, match=message):
        run(*arguments.split())
    assert Path("text").read_text() == "a b\n"


def test_help_needs_no_heavy_import_and_estimation_no_torch():
    code = (
        "import sys, espnet_ext.cli.ngram; assert 'numpy' not in sys.modules;"
        "import espnet_ext.lm.estimate; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
