"""Any corpus that is already a folder of Kaldi data directories, one for each set."""

from pathlib import Path

from espnet_ext.data.datadir import DataDir, read_datadir, read_recordings, text_files
from espnet_ext.errors import UserError

URL = None

_INDEXES = ("wav.scp", "segments", "utt2spk", "utt2speed", "reco2file_and_channel")


def files(root: Path, name: str, allow_pipes: bool) -> list[Path]:
    folder = root / name
    if not folder.is_dir():
        raise UserError(
            f"{folder} is not a folder. The corpus needs a Kaldi data directory for each set: "
            "<corpus>/<set>/wav.scp and its text files."
        )
    paths = [folder / index for index in _INDEXES] + text_files(folder)
    for recording in read_recordings(folder, allow_pipes).values():
        source = recording.source
        # Of a command, the words that name files: a change in those is a change in the corpus.
        paths += (
            [source] if isinstance(source, Path) else [Path(w.strip("'\"")) for w in source.split()]
        )
    return [path for path in paths if path.is_file()]


def read(root: Path, name: str, allow_pipes: bool) -> DataDir:
    return read_datadir(root / name, allow_pipes)
