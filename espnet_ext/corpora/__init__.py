"""One file per corpus: the publisher's layout in, data directories out."""

from pathlib import Path
from typing import Protocol

from espnet_ext.corpora import kaldi, mboshi_french
from espnet_ext.data.datadir import DataDir


class Corpus(Protocol):
    @property
    def URL(self) -> str | None:
        """A tar archive of the corpus, if it is free to download."""

    def files(self, root: Path, name: str, allow_pipes: bool) -> list[Path]:
        """Every file that the set `name` is made from. Raises if the layout is wrong."""

    def read(self, root: Path, name: str, allow_pipes: bool) -> DataDir: ...


CORPORA: dict[str, Corpus] = {"kaldi": kaldi, "mboshi_french": mboshi_french}
