"""Playing 2048 and 2584."""

from typing import Any, cast

from fastapi import APIRouter, Request

from plyforge.core.checks import choose_seed
from plyforge.core.errors import InputError
from plyforge.tiles import Advice, Board, Game, Move, Spawner, advise, make_spawner
from plyforge.tiles.board import from_ranks
from plyforge.tiles.paths import tile_paths
from plyforge.tiles.referee import dealt, start_game
from plyforge.web import limits
from plyforge.web.agents import tile_agent
from plyforge.web.queues import queued
from plyforge.web.runs import runs_of
from plyforge.web.schemas import tiles as schemas

router = APIRouter(prefix="/tiles", tags=["2048 and 2584"])


@router.post("/start")
async def tiles_start(request: Request, asked: schemas.TileStart) -> schemas.TileState:
    """Deal a new game."""

    def deal() -> schemas.TileState:
        game = game_of(asked, asked.size)
        spawner = _spawner(game, "random", asked.seed)
        return schemas.TileState(**_state(dealt(game, spawner)))

    return await queued(request, deal)


@router.post("/position")
async def tiles_position(request: Request, asked: schemas.TileBoard) -> schemas.TileState:
    """Read and check a board."""
    return await queued(request, lambda: schemas.TileState(**_state(board_of(asked, asked.board))))


@router.post("/move")
async def tiles_move(request: Request, asked: schemas.TileMove) -> schemas.TileStep:
    """Make your own move."""
    move = Move.parse(asked.move)
    return await queued(request, lambda: _step(board_of(asked, asked.board), move, asked))


@router.post("/play")
async def tiles_play(request: Request, asked: schemas.TilePlay) -> schemas.TileStep:
    """Let an agent choose a move, and make it."""

    def play() -> schemas.TileStep:
        board = board_of(asked, asked.board)
        return _step(board, _advice(request, board, asked).best, asked)

    return await queued(request, play, slow=_is_slow(asked))


@router.post("/advise")
async def tiles_advise(request: Request, asked: schemas.TileAdvise) -> schemas.TileAdvice:
    """Rank the legal moves."""
    advice = await queued(
        request, lambda: _advice(request, board_of(asked, asked.board), asked), slow=_is_slow(asked)
    )
    moves = [
        schemas.TileMoveAdvice(
            move=direction(entry.move),
            value=entry.value,
            reward=entry.reward,
            after=entry.after.rows,
            chance=entry.chance,
        )
        for entry in advice.moves
    ]
    best = moves[0].move if moves else None
    return schemas.TileAdvice(
        best=best,
        moves=moves,
        depth=advice.depth,
        chance_tile=advice.chance_tile,
        formation=advice.formation,
    )


def game_of(rules: schemas.TileRules, size: str) -> Game:
    game = Game(rules.game, size, rules.spawn)
    if len(game.spawn) > limits.MOST_SPAWN_FACES:
        raise InputError(f"The server takes spawn odds for up to {limits.MOST_SPAWN_FACES} tiles.")
    return game


def board_of(rules: schemas.TileRules, given: list[list[int]] | str) -> Board:
    board = Board.parse(rules.game, given) if isinstance(given, str) else Board(rules.game, given)
    if not any(board.ranks):
        raise InputError("The board is empty. Put a tile on it.")
    return from_ranks(game_of(rules, board.game.size), board.ranks)


def direction(move: Move) -> schemas.Direction:
    return cast(schemas.Direction, str(move))


def _is_slow(choice: schemas.TileAgent) -> bool:
    return (choice.seconds or 0) > limits.QUICK_SEARCH or choice.depth == limits.DEEPEST_SEARCH


def _advice(request: Request, board: Board, choice: schemas.TileAgent) -> Advice:
    agent = tile_agent(runs_of(request), board.game, choice)
    return advise(board, agent, seed=choice.seed, threads=1)


def _spawner(game: Game, name: schemas.SpawnerName, seed: int | None) -> Spawner:
    spawner = make_spawner(game, name)
    start_game(spawner, choose_seed(seed), 0)
    return spawner


def _step(board: Board, move: Move | None, turn: schemas.TileTurn) -> schemas.TileStep:
    if move is None:
        return schemas.TileStep(**_state(board), move=None, reward=0, paths=[], spawned=None)
    after, reward = board.slide(move)
    paths, spawned = list(tile_paths(board, move)), None
    if turn.spawner != "none":
        cell, face = _spawner(board.game, turn.spawner, turn.seed).place(after)
        after, spawned = after.place(cell, face), schemas.Tile(cell=cell, face=face)
    return schemas.TileStep(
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
