"""`plyforge-botzone` and `plyforge-sau`, for a GUI that starts a program with no arguments."""

import sys

from plyforge.cli.main import main


def botzone() -> None:
    _engine("botzone")


def sau() -> None:
    _engine("sau")


def _engine(protocol: str) -> None:
    main(["engine", "amazons", "--protocol", protocol, *sys.argv[1:]])
