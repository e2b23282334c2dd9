"""The tables that a user names."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from plyforge.core.errors import InputError, ModelError
from plyforge.core.modelfile import read_metadata
from plyforge.core.notices import notify
from plyforge.core.runfiles import MODEL_SUFFIX
from plyforge.core.textio import PathLike
from plyforge.tiles.agents.names import AgentLike, make_agent
from plyforge.tiles.formations.agent import TableAgent
from plyforge.tiles.formations.table import EndgameTable
from plyforge.tiles.protocols import Agent
from plyforge.tiles.rules import Game

TableLike = EndgameTable | PathLike
Tables = TableLike | Iterable[TableLike] | None


def load_table(table: TableLike) -> EndgameTable:
    if isinstance(table, str | os.PathLike) and os.path.isdir(table):
        raise InputError(f"{table} is a folder. Give one table's file.")
    return EndgameTable.of(table, "`plyforge endgame --save` makes one.")


def agent_with_tables(game: Game, agent: AgentLike, tables: Tables) -> Agent:
    """A folder stands for those of its tables that fit the game."""
    given = [tables] if isinstance(tables, EndgameTable | str | os.PathLike) else tables or []
    loaded = [table for each in given for table in _tables_in(each, game)]
    return TableAgent(loaded, make_agent(game, agent)) if loaded else make_agent(game, agent)


def _tables_in(source: TableLike, game: Game) -> Iterator[EndgameTable]:
    if not (isinstance(source, str | os.PathLike) and os.path.isdir(source)):
        table = load_table(source)
        table.check_game(game)
        yield table
        return
    fitting = []
    for path in sorted(Path(source).glob(f"*{MODEL_SUFFIX}")):
        try:
            if read_metadata(path).get("kind") == EndgameTable.kind:
                fitting += [table for table in [load_table(path)] if table.fits(game)]
        except ModelError as error:
            notify(f"Left out: {error}")
    if not fitting:
        raise InputError(f"The folder {source} has no endgame table for {game}.")
    yield from fitting
