"""A miniature of Post et al.'s corpus, the LDC's transcripts and the fluent references."""

import shutil
import subprocess
from pathlib import Path

import pytest

from espnet_ext.corpora import fisher_callhome_text as fisher
from espnet_ext.corpora.location import Location
from espnet_ext.errors import UserError

RECIPE = Path(__file__).parent.parent / "egs2/fisher_callhome_spanish/mt1"
CALL = "20051028_180633_356_fsp"
TDF = (
    "file;unicode\tchannel;int\tstart;float\tend;float\tspeaker;unicode\tspeakerType;unicode\t"
    "speakerDialect;unicode\ttranscript;unicode\tsection;int\tturn;int\tsegment;int\n"
    ";;MM sectionTypes\t[None, None]\n;;MM sectionBoundaries\t[0.0, 9999999.0]\n"
)
ROWS = [
    (0, "0.25", "1.2199", 'Hola <foreign lang="English"> hello </foreign>'),
    (1, "0.8", "1.15", "((sí)) <laugh></laugh>"),
    (0, "2.16", "4.08", "¿Quién es?"),
    (1, "5.0", "5.5", ""),
    (1, "6.0", "7.0", "Adiós."),
]
FLUENT = {"A-000025-000408": "Who is it?", "B-000080-000115": "None", "B-000600-000700": "Bye."}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


@pytest.fixture
def location(tmp_path):
    root, parts = tmp_path / "post", {"ldc2010t04": tmp_path / "ldc", "fluent": tmp_path / "fluent"}
    for split in ("callhome_train", "fisher_train", "fisher_dev", "fisher_test"):
        write(root / "mapping" / split, "".join(f"{CALL} {rows}\n" for rows in ("1_3", 2, 4, 5)))
        write(root / f"corpus/asr/{split}.es", "ola <unk> quién es\n\neh\nadiós\n")
        write(root / f"corpus/oracle/{split}.es", "hola quién es\nsí\n\nadiós\n")
        for n in [""] if "train" in split else [".0", ".1", ".2", ".3"]:
            write(root / f"corpus/ldc/{split}.en{n}", "Hello,\rwho is it?\n[Yes]\nEh\nBye.\n")
    lines = (
        f"{CALL}.sph\t{c}\t{a}\t{b}\tspeaker1\tmale\tnative\t{t}\t0\t0\t-1\n" for c, a, b, t in ROWS
    )
    write(parts["ldc2010t04"] / f"fisher_spa_tr/data/transcripts/{CALL}.tdf", TDF + "".join(lines))
    for name in ("train.cleaned_0", *(f"{s}.cleaned_{n}" for s in ("dev", "test") for n in (0, 1))):
        write(
            parts["fluent"] / "ids" / name, "".join(f"{CALL}-{k} {t}\n" for k, t in FLUENT.items())
        )
    return Location(root, parts)


def columns(location, name):
    data = fisher.read(location, name)
    return {file: [texts[key] for key in data.ids] for file, texts in data.texts.items()}


def test_the_free_sets_stay_aligned_past_carriage_returns_and_empty_lines(location):
    texts = columns(Location(location.root), "fisher_test_oracle")
    assert texts["asr_text"] == ["ola quién es", "", "eh", "adiós"]
    assert texts["text.tc.es"] == ["hola quién es", "sí", "", "adiós"]
    for n in range(4):
        assert texts[f"text.tc.en.{n}"] == ["Hello, who is it?", "[Yes]", "Eh", "Bye."]


def test_the_ldcs_rows_are_joined_as_the_mapping_lists_them(location):
    texts = columns(location, "fisher_test")
    assert texts["text.tc.es"] == ["Hola hello ¿Quién es?", "sí", "", "Adiós."]


def test_fluent_references_are_joined_by_id(location):
    texts = columns(location, "fisher_dev_fluent")  # 1.15 * 100 is just below 115
    assert texts["asr_text"] == ["ola quién es", "", "adiós"]
    assert texts["text.tc.en.0"] == texts["text.tc.en.1"] == ["Who is it?", "", "Bye."]
    for path in location.parts["fluent"].glob("ids/dev.*"):
        path.write_text(path.read_text().replace("000600", "000650"))
    with pytest.raises(UserError, match="no segment '.*B-000650-000700'"):
        fisher.read(location, "fisher_dev_fluent")


def test_what_is_missing_or_damaged_is_named(location):
    with pytest.raises(UserError, match="--corpus.ldc2010t04 DIR"):
        fisher.files(Location(location.root), "fisher_train")
    with pytest.raises(UserError, match="holds mapping/ and corpus/"):
        fisher.files(Location(location.root.parent), "fisher_test_oracle")
    write(location.root / "corpus/asr/fisher_test.es", "ola\neh\nadiós\n")
    with pytest.raises(UserError, match="fisher_test.es has 3 lines"):
        fisher.read(location, "fisher_test_oracle")


def test_run_sh_makes_the_free_table_and_the_papers(location, tmp_path):
    small = {"frontend_conf": "embed_dim=8", "encoder_conf": "output_size=8"}
    args = [f"--{key} {value}" for key, value in small.items()] + ["--max_epoch 1 --num_workers 0"]
    for part in ("encoder_conf", "decoder_conf"):
        args += [f"--{part} num_blocks=1 --{part} linear_units=8"]
    options = ["--corpus", location.root, "--nj", "1", "--mt_args", " ".join(args)]
    recipe = shutil.copytree(
        RECIPE, tmp_path / "egs2/x/mt1", ignore=shutil.ignore_patterns("exp", "dump", "downloads")
    )
    (tmp_path / "conf").symlink_to(RECIPE.parents[2] / "conf")
    (recipe / "conf/decode.yaml").write_text("minlenratio: -1\n")  # an untrained teacher is silent
    script = recipe / "run.sh"
    script.write_text(script.read_text().replace('$(dirname "$0")/../..', str(RECIPE.parents[1])))
    options += ["--expdir", tmp_path / "exp", "--dumpdir", tmp_path / "dump"]
    options += [
        word for name, path in location.parts.items() for word in (f"--corpus.{name}", path)
    ]
    result = subprocess.run(
        [script, *options, "--table", "free,paper"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    free, paper = ((tmp_path / f"exp/tables/{t}/table.md").read_text() for t in ("free", "paper"))
    assert "nrefs:4" in free and "Oracle-path input" in free and free.count("| MT") == 7
    assert "nrefs:2" in paper and "26.8" in paper and paper.count("| MT") == 14


def test_the_free_table_is_the_default_and_needs_no_ldc_data(cli, location, tmp_path):
    places = "--corpus", location.root, "--expdir", tmp_path / "e", "--dumpdir", tmp_path / "d"
    steps = cli("run", RECIPE, *places, "--dry_run", "true")
    assert "ft_then_kd" in steps and "paper" not in steps and "convs2s" not in steps
