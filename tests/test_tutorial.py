"""The commands of docs/tutorial.md, as they are printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pysubs2

ROOT = Path(__file__).parent.parent
SHORTER = "sed -i 's/^max_epoch: .*/max_epoch: 1/' tutorial/conf/*.yaml\n"


def test_the_tutorial_runs(tmp_path):
    """Only the epochs are cut, and the cores: threads that wait for a busy core spin."""
    page = (ROOT / "docs/tutorial.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    (python,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    script = script.replace("tutorial/run.sh", SHORTER + "tutorial/run.sh --nj 1")
    script += 'python -c "$0"'
    for folder in ("docs", "egs2"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    result = subprocess.run(
        ["bash", "-ec", script, python],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert "No errors" in result.stdout and "Multi-decoder + n-gram" in result.stdout
    assert (tmp_path / "tutorial/exp/report/report.html").exists()
    assert len((tmp_path / "tutorial/talk.txt").read_text().splitlines()) >= 10
    assert all(cue.end > cue.start for cue in pysubs2.load(tmp_path / "tutorial/talk.srt"))
