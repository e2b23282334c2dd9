"""What a request may practise against: a runs folder's table, a small formation, or the network."""

import functools
import re
import threading

from plyforge.core.errors import InputError, quote
from plyforge.core.threads import thread_count
from plyforge.tiles import Board, EndgameTable, Game
from plyforge.tiles.bundled import has_champion
from plyforge.tiles.formations.drills import formations_in, is_small, small_formations
from plyforge.tiles.formations.formation import Formation
from plyforge.tiles.formations.solving import whole_table
from plyforge.web.agents import RUN, run_table, run_tables
from plyforge.web.runs import RunsFolder

NETWORK = "network"

_SMALL = re.compile(r"(\d{1,15}):((?:\d\d?,){0,24}\d\d?)")  # the target, then the locked cells
_solving = threading.Lock()  # a second request for a table waits for the first


def offered(runs: RunsFolder, game: Game) -> dict[str, str]:
    """Each drill's name in a request, and for people."""
    saved = run_tables(runs, game, any_size=True)
    own = {name: f"{table.formation} ({name.removeprefix(RUN)})" for name, table in saved.items()}
    whole = {name: text for name, text in own.items() if saved[name].is_whole}
    return whole | {_name_of(formation): str(formation) for formation in small_formations(game)}


def drill_for(runs: RunsFolder, board: Board) -> str:
    """The first that gives this position a chance."""
    saved = sorted(run_tables(runs, board.game).items(), key=lambda own: -own[1].formation.target)
    for name in [*dict(saved), *map(_name_of, formations_in(board))]:
        if any((table_of(runs, board.game, name).chances(board) or {}).values()):
            return name
    if has_champion(board.game) and not board.is_over:
        return NETWORK
    raise InputError("This position cannot be practised: it is in no formation that has a chance.")


def table_of(runs: RunsFolder, game: Game, drill: str) -> EndgameTable:
    if drill.startswith(RUN):
        return run_table(runs, drill)
    if not (parts := _SMALL.fullmatch(drill)):
        raise InputError(f"{quote(drill)} is not a formation to practise.")
    formation = Formation(game, map(int, parts[2].split(",")), int(parts[1]))
    if not is_small(formation):
        raise InputError(
            f"{formation} is too large for the server to solve.",
            "Save its table in the runs folder, with `plyforge endgame`.",
        )
    with _solving:
        return _solved(formation)


def _name_of(formation: Formation) -> str:
    return f"{formation.target}:{','.join(map(str, formation.locked))}"


@functools.lru_cache(maxsize=3)
def _solved(formation: Formation) -> EndgameTable:
    return whole_table(formation, thread_count(None))
