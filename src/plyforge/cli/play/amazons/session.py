"""A game's state: who plays which side, its moves, and how it ended."""

from dataclasses import dataclass

from plyforge.amazons import Agent, Move, Position, Record, Side
from plyforge.amazons.answers import chosen_move
from plyforge.amazons.players import BuiltInAgent
from plyforge.core.errors import InputError
from plyforge.core.hooks import call


@dataclass
class Session:
    position: Position  # with its history
    agent: Agent
    yours: frozenset[Side]
    seed: int
    threads: int
    shows_territory: bool = False
    resigned: bool = False  # by the side to move
    quit: bool = False

    @property
    def winner(self) -> Side | None:
        return self.position.turn.other if self.resigned else self.position.winner

    @property
    def has_stopped(self) -> bool:
        return self.quit or self.winner is not None

    @property
    def is_agents_turn(self) -> bool:
        return not self.has_stopped and self.position.turn not in self.yours

    @property
    def last_move(self) -> Move | None:
        return self.position.moves[-1] if self.position.moves else None

    def start_agent(self) -> None:
        call(self.agent, "start_game", self.seed % 2**32)

    def let_agent_move(self) -> None:
        if isinstance(self.agent, BuiltInAgent):
            self.agent.warm_up()
        self.position = self.position.play(chosen_move(self.agent, self.position))

    def undo(self) -> None:
        """Go back to your previous turn."""
        earlier = Record(self.position.origin, self.position.moves).positions[:-1]
        turns = [position for position in earlier if position.turn in self.yours]
        if not turns:
            raise InputError("Nothing to undo.")
        self.position = turns[-1]
        self.start_agent()  # one that follows the game move by move must begin again
