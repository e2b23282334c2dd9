"""Playing 2048 and 2584."""

from typing import Any, cast

from fastapi import APIRouter, Request

from plyforge.core.checks import choose_seed
from plyforge.core.errors import InputError
from plyforge.tiles import Advice, Board, Game, Move, Spawner, advise, make_spawner
from plyforge.tiles.board import from_ranks
from plyforge.tiles.referee import placed, start_game
from plyforge.web import limits
from plyforge.web.agents import tile_agent
from plyforge.web.lanes import in_turn
from plyforge.web.paths import tile_paths
from plyforge.web.runs import runs_of
from plyforge.web.shapes import tiles as shapes

router = APIRouter(prefix="/tiles", tags=["2048 and 2584"])


@router.post("/start")
async def tiles_start(request: Request, asked: shapes.TileStart) -> shapes.TileState:
    """Deal a new game."""

    def deal() -> shapes.TileState:
        game = game_of(asked, asked.size)
        spawner = _spawner(game, "random", asked.seed)
        return shapes.TileState(**_state(placed(spawner, placed(spawner, Board(game)))))

    return await in_turn(request, deal)


@router.post("/position")
async def tiles_position(request: Request, asked: shapes.TileBoard) -> shapes.TileState:
    """Read and check a board."""
    return await in_turn(request, lambda: shapes.TileState(**_state(board_of(asked, asked.board))))


@router.post("/move")
async def tiles_move(request: Request, asked: shapes.TileMove) -> shapes.TileStep:
    """Make your own move."""
    move = Move.parse(asked.move)
    return await in_turn(request, lambda: _step(board_of(asked, asked.board), move, asked))


@router.post("/play")
async def tiles_play(request: Request, asked: shapes.TilePlay) -> shapes.TileStep:
    """Let an agent choose a move, and make it."""

    def play() -> shapes.TileStep:
        board = board_of(asked, asked.board)
        return _step(board, _advice(request, board, asked).best, asked)

    return await in_turn(request, play, slow=_is_slow(asked))


@router.post("/advise")
async def tiles_advise(request: Request, asked: shapes.TileAdvise) -> shapes.TileAdvice:
    """Rank the legal moves."""
    advice = await in_turn(
        request, lambda: _advice(request, board_of(asked, asked.board), asked), slow=_is_slow(asked)
    )
    moves = [
        shapes.TileMoveAdvice(
            move=direction(entry.move),
            value=entry.value,
            reward=entry.reward,
            after=entry.after.rows,
        )
        for entry in advice.moves
    ]
    return shapes.TileAdvice(best=moves[0].move if moves else None, moves=moves, depth=advice.depth)


def game_of(rules: shapes.TileRules, size: str) -> Game:
    game = Game(rules.game, size, rules.spawn)
    if len(game.spawn) > limits.MOST_SPAWN_FACES:
        raise InputError(f"The server takes spawn odds for up to {limits.MOST_SPAWN_FACES} tiles.")
    return game


def board_of(rules: shapes.TileRules, given: list[list[int]] | str) -> Board:
    board = Board.parse(rules.game, given) if isinstance(given, str) else Board(rules.game, given)
    if not any(board.ranks):
        raise InputError("The board is empty. Put a tile on it.")
    return from_ranks(game_of(rules, board.game.size), board.ranks)


def direction(move: Move) -> shapes.Direction:
    return cast(shapes.Direction, str(move))


def _is_slow(choice: shapes.TileAgent) -> bool:
    return (choice.seconds or 0) > limits.QUICK_SEARCH or choice.depth == limits.DEEPEST_SEARCH


def _advice(request: Request, board: Board, choice: shapes.TileAgent) -> Advice:
    agent = tile_agent(runs_of(request), board.game, choice)
    return advise(board, agent, seed=choice.seed, threads=1)


def _spawner(game: Game, name: shapes.SpawnerName, seed: int | None) -> Spawner:
    spawner = make_spawner(game, name)
    start_game(spawner, choose_seed(seed), 0)
    return spawner


def _step(board: Board, move: Move | None, turn: shapes.TileTurn) -> shapes.TileStep:
    if move is None:
        return shapes.TileStep(**_state(board), move=None, reward=0, paths=[], spawned=None)
    after, reward = board.slide(move)
    paths, spawned = list(tile_paths(board, move, after)), None
    if turn.spawner != "none":
        cell, face = _spawner(board.game, turn.spawner, turn.seed).place(after)
        after, spawned = after.place(cell, face), shapes.Tile(cell=cell, face=face)
    return shapes.TileStep(
        **_state(after), move=direction(move), reward=reward, paths=paths, spawned=spawned
    )


def _state(board: Board) -> dict[str, Any]:
    legal, game = board.legal_moves(), board.game
    return {
        "board": board.rows,
        "legal": list(map(direction, legal)),
        "over": not legal,
        "won": board.max_tile >= game.rules.goal,
        "spawn_faces": [face for face, _ in sorted(game.spawn, key=lambda entry: -entry[1])],
    }
