"""`--cmd slurm`, against the cluster that tools/slurm_test.sh starts."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest
import tones

from espnet_ext.data.tables import read_sentences

pytestmark = pytest.mark.skipif(
    "ESPNET_EXT_SLURM" not in os.environ, reason="see tools/slurm_test.sh"
)


def start(folder, *options):
    command = [sys.executable, "-m", "espnet_ext", "run", folder, "--cmd", "slurm", "--nj", "1"]
    return subprocess.Popen(
        [*command, *options], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def finish(run, fails=False):
    output = run.communicate(timeout=900)[0]
    assert bool(run.returncode) == fails and "Traceback" not in output, output
    return output


def slurm(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def log_of(folder, model):
    return "".join(path.read_text() for path in folder.glob(f"exp/{model}-*/step.log"))


def test_independent_models_train_side_by_side(tmp_path):
    models = {"md": {}, "other": {"args": {"seed": 1}}}
    folder = tones.write_recipe(
        tmp_path / "a b", st=tones.MULTI_DECODER | {"max_epoch": 20}, models=models
    )
    run = start(folder)
    wait_for(lambda: {"md", "other"} <= set(slurm("squeue", "-h", "-t", "R", "-o", "%j").split()))
    assert (
        "Packed" in finish(run) and len(read_sentences(folder / "exp/decode/plain.test/text")) == 12
    )
    assert "Nothing to run" in finish(start(folder))


@pytest.mark.parametrize("partition", ["requeued", "cancelled"])
def test_a_preempted_job_resumes_on_two_nodes(tmp_path, partition):
    folder = tones.write_recipe(tmp_path, train=200, st=tones.MULTI_DECODER | {"max_epoch": 12})
    run = start(folder, "--models", "md", "--num_nodes", "2", "--slurm", f"partition={partition}")
    wait_for(lambda: "epoch 3/12: validation" in log_of(folder, "md"))
    slurm(
        "sbatch",
        "--partition=urgent",
        "--nodes=2",
        "--output=/dev/null",
        "--wait",
        "--wrap=sleep 2",
    )
    output, log = finish(run), log_of(folder, "md")
    assert ("ended as PREEMPTED" in output) == (partition == "cancelled")
    assert re.search(r"Continuing after epoch \d", log) and log.count("epoch 1/12: validation") == 1
    assert (
        "epoch 12/12" in log and "dist_world_size: 2" in (folder / "exp/md/config.yaml").read_text()
    )


def test_a_later_run_adopts_the_job_and_ctrl_c_cancels_it(tmp_path):
    folder = tones.write_recipe(tmp_path, st=tones.MULTI_DECODER | {"max_epoch": 10_000})
    first = start(folder, "--models", "md")
    wait_for(lambda: "validation" in log_of(folder, "md"))
    first.kill()
    second = start(folder, "--models", "md")
    assert any("already" in line for line in second.stdout)
    time.sleep(1)
    second.send_signal(signal.SIGINT)
    finish(second, fails=True)
    wait_for(lambda: not slurm("squeue", "-h"))


def test_failures_are_explained(tmp_path):
    config = tones.MULTI_DECODER | {"accum_grad": 100}
    folder = tones.write_recipe(tmp_path, st=config)
    assert "Slurm refused" in finish(start(folder, "--slurm", "partition=nowhere"), fails=True)
    output = finish(start(folder, "--num_nodes", "2"), fails=True)
    assert "for md ended as FAILED" in output and "accum_grad exceeds" in output
