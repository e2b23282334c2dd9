"""`make fixtures`: follow each recipe, and keep its files if no fixture has their form yet."""

import tempfile
from pathlib import Path

from promises import keeping
from promises.recipes import RECIPES


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for name in RECIPES:
            fresh = keeping.written(name, Path(scratch, name))
            if not keeping.is_kept(name, fresh):
                print(f"Added {keeping.keep(name, fresh)}")


if __name__ == "__main__":
    main()
