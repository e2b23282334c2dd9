"""The option `--csv`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any


def csv_writer(out: Path | None, force: bool) -> Callable[[Any], object]:
    """It checks the name before the work. Write once the result is shown, in case that fails."""
    from plyforge.core.sheets import csv_path, write_csv
    from plyforge.core.storage import prepare_output, refuse_to_overwrite

    if out is not None:
        prepare_output(csv_path(out))
        refuse_to_overwrite(out, force)
    return lambda results: out and write_csv(results, out, force=force)
