"""One piece of work in several processes, on this machine or on the nodes of a Slurm job.

They find each other through a file in the step's folder, so no port has to be chosen.
"""

import logging
import logging.handlers
import multiprocessing
import os
import pickle
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from espnet_ext.config.conventions import STAMP
from espnet_ext.errors import UserError
from espnet_ext.files import atomic


class Rank(NamedTuple):
    number: int
    local: int
    """Its number on its own machine."""
    total: int
    meeting: Path


@dataclass(frozen=True)
class _Team:
    work: Callable[[Rank], None]
    per_node: int
    nodes: int
    meeting: Path


def launch(work: Callable[[Rank], None], folder: Path, per_node: int, nodes: int = 1) -> None:
    """`work` must be picklable. Each of the other nodes calls `follow`."""
    for stale in folder.glob(".team*"):
        stale.unlink()
    team = _Team(work, per_node, nodes, folder / ".team.meeting")
    if nodes > 1:
        with atomic(_orders(folder)) as scratch:
            scratch.write_bytes(pickle.dumps(team))
    _run_node(team, 0)
    _orders(folder).unlink(missing_ok=True)


def follow(folder: Path, node: int) -> None:
    """Slurm ends the job if the first node fails before it has written its orders."""
    while not (folder / STAMP).exists():
        if _orders(folder).name in os.listdir(folder):  # noqa: PTH208 - which refreshes an NFS client
            return _run_node(pickle.loads(_orders(folder).read_bytes()), node)
        time.sleep(1)
    return None


def _orders(folder: Path) -> Path:
    attempt = (os.environ.get(f"SLURM_{key}", "0") for key in ("JOB_ID", "RESTART_COUNT"))
    return folder / f".team.{'.'.join(attempt)}"


def _run_node(team: _Team, node: int) -> None:
    import torch.multiprocessing as processes

    context = multiprocessing.get_context("spawn")
    records, errors = context.Queue(), context.SimpleQueue()
    listener = logging.handlers.QueueListener(records, *logging.getLogger().handlers)
    listener.start()
    try:
        processes.start_processes(_run_rank, (team, node, records, errors), team.per_node)
    except (processes.ProcessRaisedException, processes.ProcessExitedException) as error:
        raise (RuntimeError(str(error).strip()) if errors.empty() else errors.get()) from error
    finally:
        records.cancel_join_thread()
        listener.enqueue_sentinel()  # not `stop`: a killed process may have left the queue locked
        time.sleep(0.1)


def _run_rank(local: int, team: _Team, node: int, records: Any, errors: Any) -> None:
    # Data loaders would otherwise each import torch anew, in every epoch.
    multiprocessing.set_start_method("fork", force=True)
    rank = Rank(node * team.per_node + local, local, team.nodes * team.per_node, team.meeting)
    logging.getLogger().addHandler(logging.handlers.QueueHandler(records))
    logging.getLogger().setLevel(logging.ERROR if rank.number else logging.INFO)
    logging.captureWarnings(True)
    try:
        team.work(rank)
    except Exception as error:
        cause = traceback.format_exception_only(error)[0].strip()[:2000]
        errors.put(
            error if isinstance(error, UserError) else RuntimeError(f"rank {rank.number}: {cause}")
        )
        raise
