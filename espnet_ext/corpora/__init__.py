"""One file per corpus: the publisher's layout in, data directories out."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from espnet_ext.corpora import fisher_callhome_text, kaldi, mboshi_french
from espnet_ext.corpora.location import Location
from espnet_ext.data.datadir import DataDir


class Corpus(Protocol):
    @property
    def URL(self) -> str | None:
        """A tar archive of the corpus, if it is free to download."""

    @property
    def PARTS(self) -> Mapping[str, str]:
        """The folders that it takes from other publishers, each with a description."""

    def files(self, location: Location, name: str) -> list[Path]:
        """Every file that the set `name` is made from. Raises if the layout is wrong."""

    def read(self, location: Location, name: str) -> DataDir: ...


CORPORA: dict[str, Corpus] = {
    "fisher_callhome_text": fisher_callhome_text,
    "kaldi": kaldi,
    "mboshi_french": mboshi_french,
}
