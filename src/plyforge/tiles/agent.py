"""What all built-in agents share."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

from plyforge.core.arrays import I64, U8, Structs
from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.hooks import call
from plyforge.core.progress import ProgressCallback
from plyforge.tiles.board import Board
from plyforge.tiles.evaluator import Evaluator, LeafModel
from plyforge.tiles.policies import Policy
from plyforge.tiles.rules import Game, Move


class Analysis(NamedTuple):
    values: dict[Move, float]
    depth: int | None = None
    chances: dict[Move, float] | None = None  # of making `next_large_tile`, or a table's target
    table: tuple[str, int] | None = None  # the formation and the target, if the chances are exact

    @classmethod
    def of(
        cls, evaluator: Evaluator, board: Board, values: dict[Move, float], depth: int | None = None
    ) -> "Analysis":
        """From the moves' values on an evaluator's own scale."""
        points = {move: evaluator.points(board, value) for move, value in values.items()}
        rank = board.game.rules.rank(next_large_tile(board))
        chances = {
            move: chance
            for move, value in values.items()
            if (chance := evaluator.chance(board, value, rank)) is not None
        }
        return cls(points, depth, chances or None)


def next_large_tile(board: Board) -> int:
    """The tile above the board's largest; on 16 cells or more, at least the goal."""
    rules = board.game.rules
    above = rules.face(min(max(board.ranks) + 1, len(rules.faces)))
    return max(above, rules.goal) if board.game.cells >= 16 else above


class CompiledAgent(NamedTuple):
    """An agent as `play_games` takes it, for one thread."""

    policy: Policy
    episodes: Structs  # as many games as it likes to have in flight


class BuiltInAgent(ABC):
    """An agent that the library knows more about than its `choose` method."""

    can_get_stuck = False  # it may end a game that has legal moves left
    may_lack_values = False  # it stands in for an agent that only chooses
    follows_values = True  # it chooses the move that it values most
    games_at_once = 1  # the fewest that a thread should be given

    @abstractmethod
    def move_values(self, board: Board) -> dict[Move, float]:
        """Each legal move's worth, its reward included."""

    def choose(self, board: Board) -> Move:
        values = self.move_values(board)
        if not values:
            raise InputError("Game over: no slide changes this board.")
        return max(values, key=values.__getitem__)

    def analyse(self, board: Board, threads: int) -> Analysis:
        return Analysis(self.move_values(board))

    def serves_many_threads(self) -> bool:
        """Whether several threads may analyse positions at once, and each ends within moments."""
        return False

    def leaf_model(self) -> LeafModel | None:
        """The model by whose evaluator it plays, if there is one."""
        return None

    def check(self) -> None:
        """Call it after a kernel has played for the agent, and before its result is used."""
        if (model := self.leaf_model()) is not None:
            model.check()

    def is_stuck(self, board: Board) -> bool:
        """Whether a tested game ends here. `choose` still gives a legal move."""
        return False

    def prepare(self, threads: int | None, progress: ProgressCallback) -> None:
        """Do any long work that must come before its first move."""
        if (model := self.leaf_model()) is not None:
            model.recover()

    def limit_time(self, seconds: float) -> None:  # noqa: B027
        """From now on, leave out work that would take longer than this for a move."""

    def compile(self, game: Game, start: U8, stop: I64) -> CompiledAgent | None:
        """Its form for games from the board `start`, or None to have them played in Python.

        Once `stop[0]` is set, a move that takes long must end soon.
        """
        return None


def is_ours(player: object) -> bool:
    """False for a user's subclass of a player, which may have changed what the kernels do."""
    kind = type(player)
    return kind.__module__.startswith("plyforge.tiles.") or BuiltInAgent in kind.__bases__


def built_in(agent: object) -> BuiltInAgent | None:
    return agent if isinstance(agent, BuiltInAgent) and is_ours(agent) else None


def analysis_by(agent: object, board: Board, threads: int) -> Analysis:
    """Any agent's, checked. It has no values if the agent only chooses."""
    analysis = Analysis({})
    if ours := built_in(agent):
        answer = (analysis := ours.analyse(board, threads)).values
        if not answer and ours.may_lack_values:
            return analysis
    elif (answer := call(agent, "move_values", board)) is None:
        return analysis
    try:
        given = {Move.parse(move): value for move, value in answer.items()}
        values = {move: float(given[move]) for move in board.legal_moves()}
        if all(map(math.isfinite, values.values())):
            return analysis._replace(values=values)
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise AgentError(
        f"{type(agent).__name__}.move_values returned {quote(answer)}. "
        "It must map every legal move to a finite number."
    )
