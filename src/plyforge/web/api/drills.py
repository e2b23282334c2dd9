"""Practising endgames."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from plyforge.core.cancelling import check_cancelled
from plyforge.core.checks import choose_seed
from plyforge.core.errors import InputError
from plyforge.tiles import Board, EndgameTable, Move, advise
from plyforge.tiles.agent import next_large_tile
from plyforge.tiles.bundled import champion
from plyforge.tiles.formations.drills import Graded, dealt_start, graded, graded_by_table
from plyforge.web import drills
from plyforge.web.api.tiles import board_of, direction, game_of
from plyforge.web.queues import queued
from plyforge.web.runs import runs_of
from plyforge.web.schemas import drills as schemas
from plyforge.web.schemas.tiles import TileGameName, TileRules

router = APIRouter(prefix="/drills", tags=["Practice"])


@router.get("")
async def drills_list(
    request: Request, game: TileGameName, spawn: Annotated[str | None, Query(max_length=100)] = None
) -> schemas.Drills:
    """The runs folder's tables, and the formations that the server solves itself."""
    played = game_of(TileRules(game=game, spawn=spawn), "4x4")
    offer = await queued(request, lambda: drills.offered(runs_of(request), played))
    return schemas.Drills(drills=[schemas.Drill(drill=name, title=offer[name]) for name in offer])


@router.post("/start")
async def drills_start(request: Request, asked: schemas.DrillRequest) -> schemas.DrillStart:
    """Deal a drill's first position, or find the drill for a position."""

    def start() -> schemas.DrillStart:
        if asked.board is not None and asked.drill is None:
            drill = drills.drill_for(runs_of(request), board_of(asked, asked.board))
            return schemas.DrillStart(drill=drill, board=asked.board)
        if asked.board is not None or asked.drill is None:
            raise InputError("Give a drill or a board, and not both.")
        table = drills.table_of(runs_of(request), game_of(asked, "4x4"), asked.drill)
        table.check_game(game_of(asked, table.game.size))
        board = dealt_start(table, choose_seed(asked.seed))
        return schemas.DrillStart(drill=asked.drill, board=board.rows)

    return await queued(request, start, slow=True)


@router.post("/grades")
async def drills_grades(request: Request, asked: schemas.GradesRequest) -> schemas.Grades:
    """Grade every move on each of some boards."""

    def grade() -> schemas.Grades:
        boards = [board_of(asked, rows) for rows in asked.boards]
        if asked.drill == drills.NETWORK:
            return schemas.Grades(title="The next large tile", boards=[*map(_by_network, boards)])
        game = boards[0].game if boards else game_of(asked, "4x4")
        table = drills.table_of(runs_of(request), game, asked.drill)
        return schemas.Grades(
            title=str(table.formation), boards=[_by_table(table, b) for b in boards]
        )

    return await queued(request, grade, slow=len(asked.boards) > 1)


def _by_table(table: EndgameTable, board: Board) -> schemas.GradedBoard | None:
    found = graded_by_table(table, board)
    return _schema(table.formation.target, *found) if found else None


def _by_network(board: Board) -> schemas.GradedBoard | None:
    check_cancelled()
    champion(board.game)  # refuses any other board
    advice = advise(board, threads=1)
    chances = {entry.move: entry.chance for entry in advice.moves if entry.chance is not None}
    is_known = chances or not advice.moves
    return _schema(next_large_tile(board), [], graded(chances, [])) if is_known else None


def _schema(target: int, locked: list[int], moves: dict[Move, Graded]) -> schemas.GradedBoard:
    entries = [schemas.GradedMove(move=direction(move), **moves[move]._asdict()) for move in moves]
    return schemas.GradedBoard(target=target, locked=locked, moves=entries)
