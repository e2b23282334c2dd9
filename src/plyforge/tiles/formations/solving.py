"""`endgame`: a position's exact chances, from a table that is made or loaded."""

import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.errors import InputError
from plyforge.core.notices import notify
from plyforge.core.progress import ProgressCallback, ignore_progress
from plyforge.core.runfiles import model_path
from plyforge.core.sheets import html_table
from plyforge.core.storage import locked, prepare_output, refuse_to_overwrite
from plyforge.core.textio import PathLike
from plyforge.core.threads import thread_count
from plyforge.tiles.board import Board
from plyforge.tiles.formations.blocks import COMPRESSED_BITS, EXACT_BITS
from plyforge.tiles.formations.building import Builder
from plyforge.tiles.formations.census import layer_count, usual_top
from plyforge.tiles.formations.costs import Machine
from plyforge.tiles.formations.formation import LOCKED, Formation
from plyforge.tiles.formations.lines import sum_unit
from plyforge.tiles.formations.loading import TableLike, load_table
from plyforge.tiles.formations.positions import Position, read_position
from plyforge.tiles.formations.table import EndgameTable
from plyforge.tiles.formats.metadata import game_flags
from plyforge.tiles.rules import Game, GameLike, Move


@dataclass(frozen=True)
class Endgame:
    """The chance of making `target`, under best play, after each move that keeps the formation."""

    formation: str
    target: int
    board: list[list[int | str]]  # with "x" for a locked tile
    chances: dict[Move, float]  # best first
    states: int  # the afterstates that were valued
    seconds: float
    table: EndgameTable | None = field(repr=False)  # if one was saved or given

    def _repr_html_(self) -> str:
        return html_table({"move": move, "chance": f"{p:.6f}"} for move, p in self.chances.items())

    @property
    def best(self) -> Move | None:
        """None if no slide is allowed."""
        return next(iter(self.chances), None)


@takes_progress
def endgame(
    game: GameLike,
    position: Board | str,
    target: int | None = None,
    *,
    goal: Iterable[int] = (),
    save: PathLike | None = None,
    table: TableLike | None = None,
    compress: bool = False,
    resume: bool = False,
    force: bool = False,
    ranks: bool = False,
    threads: int | None = None,
    progress: ProgressOption = ignore_progress,
) -> Endgame:
    """Solve a position in which `x` is a locked tile, or a formation by its name, such as "L3".

    In a position without an x, the tiles above `target` are locked. `goal` has the cells on which
    the target counts; by default, any. `save` writes the whole formation's table, with `compress`
    to fewer places, and with `resume` goes on with a stopped one. `table` only looks it up.
    """
    began, given = time.perf_counter(), read_position(game, position, ranks)
    if save is None and (compress or resume):
        raise InputError("--compress and --resume go with --save.")
    if table is not None:
        if save is not None:
            raise InputError("Give --table to read a table, or --save to make one.")
        made = load_table(table)
        if not isinstance(game, Game) and isinstance(position, str):
            given = given._replace(game=_with_odds_of(made, given.game))
        formation, chances = _looked_up(made, given, target, tuple(goal))
        shown = (LOCKED if at in formation.locked else rank for at, rank in enumerate(given.ranks))
        given = given._replace(ranks=tuple(shown))
    else:
        if target is None:
            raise InputError("Give the tile to be made, as in --target 256.")
        given = given.locked_above(Formation(given.game, (), target).rank)
        cells = [cell for cell, rank in enumerate(given.ranks) if rank == LOCKED]
        formation, machine = (
            Formation(given.game, cells, target, goal),
            Machine(thread_count(threads)),
        )
        _refuse_made(formation, given.ranks)
        if not any(rank % LOCKED for rank in given.ranks):
            raise InputError("The free cells are empty, so nothing can move. Put a tile on one.")
        found = None
        if save is not None:
            machine = machine._replace(bits=COMPRESSED_BITS if compress else EXACT_BITS)
            made = _saved(formation, machine, model_path(save), resume, force, progress)
            found = made.look_up(given.ranks, formation.placements(given.game)[0])
        if found is None:
            solved, found = _solved(formation, given, machine._replace(bits=0), progress)
            made = solved if save is None else made
        chances = found
    ranked = dict(sorted(chances.items(), key=lambda entry: -entry[1]))
    kept, seconds = None if save is table is None else made, time.perf_counter() - began
    return Endgame(str(formation), formation.target, given.rows, ranked, made.states, seconds, kept)


def whole_table(formation: Formation, threads: int) -> EndgameTable:
    """In memory."""
    census = Machine(threads).census(formation, usual_top(formation))
    table = EndgameTable(census, EXACT_BITS, range(census.layers, census.layers))
    Builder(table, 0).run(threads, ignore_progress)
    return table


def _solved(
    formation: Formation, given: Position, machine: Machine, progress: ProgressCallback
) -> tuple[EndgameTable, dict[Move, float]]:
    """A position that play cannot reach may lead to larger tiles, and then takes more tries."""
    ranks, rules = [rank % LOCKED for rank in given.ranks], formation.game.rules
    layer = sum(map(rules.face, ranks)) // sum_unit(formation.game)
    for top in range(max(usual_top(formation), *ranks), min(len(rules.faces) + 1, LOCKED)):
        if layer >= layer_count(formation, top):
            continue
        census = machine.census(formation, top, layer)
        notify(f"{formation}: {machine.cost(census, range(layer, census.layers))}.")
        table = EndgameTable(census, EXACT_BITS, range(layer + 1, layer + 1))
        Builder(table, layer).run(machine.threads, progress)
        if (chances := table.look_up(ranks, formation.placements(given.game)[0])) is not None:
            return table, chances
    raise InputError("The free tiles are too large for an endgame.", "Write x for the locked ones.")


def _saved(
    formation: Formation,
    machine: Machine,
    path: Path,
    resume: bool,
    force: bool,
    progress: ProgressCallback,
) -> EndgameTable:
    if resume and force:
        raise InputError("Give --resume to go on with a table, or --force to start it again.")
    prepare_output(path)
    with locked(path):
        if resume:
            table = load_table(path)
            if table.formation != formation:
                raise InputError(
                    f"{path} holds another endgame: {table.formation}, in {table.game}."
                )
            if machine.bits < table.bits:
                raise InputError(f"{path} was begun without --compress.", "Leave it out.")
            machine = machine._replace(bits=table.bits)
            machine.census(formation, table.census.top)
        else:
            refuse_to_overwrite(path, force, "--resume to go on with it, ")
            machine = machine._replace(disk=shutil.disk_usage(path.parent).free)
            census = machine.census(formation, usual_top(formation))
            table = EndgameTable(census, machine.bits, range(census.layers, census.layers))
            table.metadata["command"] = _command(formation, machine.bits)
        if not table.is_whole:
            cost = machine.cost(table.census, range(table.layers.start))
            prepare_output(path, cost.disk)
            notify(f"{formation}: {cost}.")
            Builder(table, 0, path).run(machine.threads, progress)
    table.name = str(path)
    return table


def _command(formation: Formation, bits: int) -> str:
    game, ranks = formation.game, [LOCKED] * formation.game.cells
    for cell in formation.free:
        ranks[cell] = int(cell == formation.free[-1])
    rows = "/".join(" ".join(map(str, row)) for row in Position(game, tuple(ranks)).rows)
    goal = f" --goal {' '.join(map(str, formation.goal))}" if formation.has_goal else ""
    options = f"--target {formation.target}{goal}{' --compress' * (bits < EXACT_BITS)}"
    return f'plyforge endgame {game_flags(game)} "{rows}" {options}'


def _with_odds_of(table: EndgameTable, game: Game) -> Game:
    is_same = table.game.rules == game.rules
    return Game(game.rules, game.size, table.game.spawn) if is_same else game


def _looked_up(
    table: EndgameTable, given: Position, target: int | None, goal: tuple[int, ...]
) -> tuple[Formation, dict[Move, float]]:
    """The formation as it lies in the position, and the chances."""
    formation, game, ranks = table.formation, *given
    table.check_game(game)
    if target not in (None, formation.target):
        raise InputError(f"{table.name} is a table of {formation}, not to {target}.")
    large = range(LOCKED if LOCKED in ranks else formation.rank, LOCKED + 1)
    reason = f"which is for {formation}: its locked cells must hold x, or the target or more"
    for placement in formation.placements_on(game, ranks, large):
        placed = formation.placed(placement, game)
        if goal and {*placed.goal} != {*goal}:
            reason = f"whose goal is on other cells: it is for {formation}"
            continue
        if (chances := table.look_up(ranks, placement)) is not None:
            return placed, chances
        if placed.is_made(ranks):
            reason = f"since {formation.target} is already made"
        elif table.is_whole or max(ranks[cell] for cell in placed.free) > table.census.top:
            reason = f"which is for {formation}: the other cells hold too large tiles"
        else:
            reason = "which was stopped before it reached this sum of tiles: --resume finishes it"
        break
    raise InputError(f"The position is outside {table.name}, {reason}.")


def _refuse_made(formation: Formation, ranks: tuple[int, ...]) -> None:
    if formation.is_made(ranks):
        raise InputError(
            f"The board already has {formation.target}{' on a goal cell' * formation.has_goal}.",
            "If that tile is to stay in place, write x for it and for each larger one.",
        )
