"""Progress bars."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

# No monitor thread: decoding forks its workers, and a fork should be single-threaded.
tqdm.monitor_interval = 0


def progress(items: Iterable[Any] | None, description: str, **options: Any) -> Any:
    """Wrap `items` in a bar that only shows for long work, and redraws rarely in a log file."""
    terminal = sys.stderr.isatty()
    return tqdm(
        items,
        desc=description,
        leave=False,
        delay=0.5 if terminal else 10,
        mininterval=0.2 if terminal else 30,
        **options,
    )
