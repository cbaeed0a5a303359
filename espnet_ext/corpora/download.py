"""Fetching a free corpus."""

import http.client
import shutil
import tarfile
import urllib.request
from pathlib import Path

from filelock import FileLock

from espnet_ext.errors import UserError
from espnet_ext.progress import progress


def download(url: str, target: Path) -> None:
    """Unpack the one folder of the tar archive at `url` as `target`, whole or not at all."""
    scratch = target.with_name(f".{target.name}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        if target.exists():
            return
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
            (folder,) = (scratch / "unpacked").iterdir()
            folder.rename(target)
        except (OSError, EOFError, tarfile.TarError, http.client.HTTPException) as error:
            raise UserError(
                f"Cannot download {url}: {error}. "
                "Try again, or fetch and unpack it yourself and pass --corpus DIR."
            ) from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
