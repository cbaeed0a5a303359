"""Fetching a free corpus."""

import http.client
import logging
import shutil
import tarfile
import urllib.request
from pathlib import Path

from filelock import FileLock

from espnet_ext.errors import UserError
from espnet_ext.progress import progress

log = logging.getLogger(__name__)


def download(url: str, target: Path, option: str) -> None:
    """Unpack the tar archive at `url`, or its one folder, as `target`, whole or not at all."""
    scratch = target.with_name(f".{target.name}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        if target.exists():
            return
        log.info("Downloading %s to %s.", url, target)
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        archive = scratch / "archive"
        try:
            with (
                urllib.request.urlopen(url, timeout=60) as response,
                archive.open("wb") as file,
                progress(None, "download", unit="B", unit_scale=True) as bar,
            ):
                while block := response.read(2**20):
                    bar.update(file.write(block))
            with tarfile.open(archive) as tar:
                tar.extractall(scratch / "unpacked", filter="data")
            first, *more = (scratch / "unpacked").iterdir()
            (first if first.is_dir() and not more else first.parent).rename(target)
        except (OSError, EOFError, tarfile.TarError, http.client.HTTPException) as error:
            raise UserError(
                f"Cannot download {url}: {error}. "
                f"Try again, or fetch and unpack it yourself and pass {option} DIR."
            ) from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
