"""A log of the engine's moves, in JSON Lines."""

import json
from pathlib import Path

from plyforge.amazons.analysis import Advice
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError, ResourceError
from plyforge.core.notices import notify
from plyforge.core.storage import names_another_kind, prepare_output, writing


class MoveLog:
    """It only appends, since a GUI starts the engine again for each game."""

    def __init__(self, path: Path) -> None:
        if names_another_kind(path, "jsonl", "text/plain"):
            raise InputError(f"The log is JSON Lines, so end the name {path} in .jsonl or .log.")
        prepare_output(path)
        self._path = path

    def __call__(self, position: Position, advice: Advice) -> None:
        for best in advice.moves[:1]:
            row = {
                "number": len(position.moves) + 1,
                "fen": position.fen,
                "move": str(best.move),
                "value": best.value and round(best.value, 4),
                "proven": best.proven,
                "depth": len(best.line),
                "line": [*map(str, best.line)],
                "nodes": advice.nodes,
                "seconds": round(advice.seconds, 4),
            }
            try:
                with writing(self._path), self._path.open("a", encoding="utf-8") as file:
                    file.write(json.dumps(row) + "\n")
            except ResourceError as error:  # no reason to lose the game
                notify(str(error))
