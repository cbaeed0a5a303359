"""``espnet-ext score`` on files as people save them."""

import json
import subprocess
import sys
import unicodedata

import pytest
from click.testing import CliRunner

from espnet_ext.cli.score import score
from espnet_ext.errors import UserError

REF = 'u1 The café is open today.\nu2 (He said "no" twice)\nu3 Yes\n'
HYP = 'u1 the café is open today\nu2 (He said "no" twice)\nu3\n'


@pytest.fixture
def run(tmp_path):
    def invoke(*options, hyp=HYP, refs=(REF,), baseline=None):
        inputs = [("--hyp", hyp), *(("--ref", ref) for ref in refs)]
        if baseline is not None:
            inputs.append(("--baseline", baseline))
        for number, (option, text) in enumerate(inputs):
            path = tmp_path / f"my file {number}.txt"
            path.write_bytes(text.encode())
            options += (option, str(path))
        result = CliRunner().invoke(score, options, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in options else result.stdout

    return invoke


def test_json_has_five_numbers_and_their_signatures(run):
    result = run("--json")
    assert list(result["signatures"]) == ["bleu", "chrf", "ter", "wer", "cer"]
    assert all(isinstance(result[metric], float) for metric in result["signatures"])
    assert result["wer"] == pytest.approx(100 * 3 / 10)
    assert result["cer"] == pytest.approx(100 * 5 / 46)
    assert "p_values" not in result


@pytest.mark.parametrize(("case", "wer"), [("tc", 30), ("lc", 20), ("lc.rm", 10)])
def test_normalisation_applies_to_every_file(run, case, wer):
    result = run("--json", "--normalize", case, baseline=HYP)
    assert result["wer"] == result["baseline"]["wer"] == pytest.approx(wer)
    assert result["normalize"] == case


RESAVED = {
    "order": lambda text: "".join(reversed(text.splitlines(keepends=True))),
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "stray return": lambda text: text.replace("is open", "is\ropen"),
    "line separator": lambda text: text.replace("is open", "is\u2028open"),
    "no last line end": str.rstrip,
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
def test_the_way_a_file_was_saved_changes_nothing(run, resave):
    assert run("--json", hyp=resave(HYP)) == run("--json", refs=[resave(REF)]) == run("--json")


def test_further_references_count_for_bleu_but_not_for_wer(run):
    result = run("--json", "--tokenize", "char", refs=[REF, HYP])
    assert (result["bleu"], result["wer"]) == pytest.approx((100, 30))
    assert "nrefs:2" in result["signatures"]["bleu"]
    assert "tok:char" in result["signatures"]["bleu"]


def test_a_baseline_is_joined_by_id_and_compared(run):
    output = run(baseline=RESAVED["order"](HYP))
    assert "WER   30.00  baseline  30.00  p = 1.0000" in output
    assert output.count("p = 1.0000") == 5

    ref = "".join(f"u{n} one two three four five {n}\n" for n in range(20))
    result = run("--json", hyp=ref, refs=[ref], baseline=ref.replace("two", "too"))
    assert max(result["p_values"].values()) < 0.05


@pytest.mark.parametrize("role", ["hyp", "baseline"])
def test_a_missing_id_is_named(run, role):
    with pytest.raises(UserError, match="no line for 'u3'"):
        run(**{role: HYP.replace("u3\n", "")})


def test_a_missing_file_is_named(run, tmp_path):
    with pytest.raises(UserError, match="absent.txt"):
        run("--ref", str(tmp_path / "absent.txt"))


def test_help_and_tables_load_no_heavy_library():
    code = (
        "import sys, espnet_ext.cli.score, espnet_ext.report.tables;"
        "assert not {'sacrebleu', 'jiwer', 'matplotlib', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
