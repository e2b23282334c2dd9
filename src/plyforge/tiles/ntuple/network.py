"""An n-tuple network: what a board is worth, as a sum of looked-up weights."""

import copy
import functools
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plyforge.core.arrays import F32, I64, U8, U32
from plyforge.core.checks import real_number, whole_number
from plyforge.core.errors import InputError, ModelError
from plyforge.core.jsontext import parse_json
from plyforge.core.known import recalled, stored
from plyforge.core.memory import require_memory, zeros
from plyforge.core.modelfile import Contents, copy_mapped, mapping_of
from plyforge.tiles.agent import Analysis, BuiltInAgent, CompiledAgent
from plyforge.tiles.agents.searching import Expectimax
from plyforge.tiles.board import Board, array_to_bytes, from_bytes, to_bytes
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.formats.metadata import require_models_game
from plyforge.tiles.functions import BoardFunction
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.models import Model, NewerFormat
from plyforge.tiles.ntuple import sparse, tdl
from plyforge.tiles.ntuple.calibration import UNCALIBRATED, checked_calibration
from plyforge.tiles.ntuple.codes import checked_relative_from, merge_span
from plyforge.tiles.ntuple.contexts import LARGE_RANK, neighbours
from plyforge.tiles.ntuple.evaluator import NetworkEvaluator, new_leaf_cache
from plyforge.tiles.ntuple.features import compiled_feature
from plyforge.tiles.ntuple.layout import DENSE, HASHED, MAX_WEIGHTS, Layout
from plyforge.tiles.ntuple.lookup import (
    INDEX_ROW,
    MAX_FEATURES,
    Lookup,
    specialised,
    value_boards,
)
from plyforge.tiles.ntuple.patterns import Pattern, parse_patterns
from plyforge.tiles.ntuple.policy import GAMES_IN_FLIGHT, LOOK_AHEAD_FIELDS, NetworkPolicy
from plyforge.tiles.ntuple.survival import SurvivalEvaluator
from plyforge.tiles.ntuple.weights import table_indices
from plyforge.tiles.rules import Game, Move

_TRAITS = "ordered", "survival", "asymmetric", "features", "contexts", "outlook"
_ORDERED, _SURVIVAL, _ASYMMETRIC, _OWN, _CONTEXTS, _OUTLOOK = _TRAITS
_COUNTERS = "tdl_counters"


class Network(Model):
    """A trained n-tuple network, from `load_model`. Pass it wherever an agent is asked for."""

    kind, noun = "ntuple", "an n-tuple network"

    def __init__(
        self,
        game: Game,
        layout: Layout,
        weights: F32,  # [stage, index]
        bias: float = 0.0,
        stages: tuple[int, ...] = (),  # the tiles at which a further set of weights takes over
        relative_from: int = 0,  # the tile from which codes are relative; 0 for none
        discount: float = 0.0,  # above 0 if its values are survival, and not score
        features: tuple[BoardFunction, ...] = (),  # the user's own
    ) -> None:
        super().__init__(game)
        self.layout, self.weights, self.bias, self.stages = layout, weights, float(bias), stages
        self.relative_from, self.discount, self.features = relative_from, discount, features
        if layout.reads > MAX_FEATURES:
            raise InputError(f"A board may read {MAX_FEATURES} weights, not {layout.reads}.")
        self.calibration = UNCALIBRATED
        self.tdl_counters: tdl.Counters = {}  # kept only to be written back

    @classmethod
    def blank(cls, game: Game, layout: Layout) -> Self:
        fix = "Choose smaller patterns, or fewer ranks."
        if layout.size > MAX_WEIGHTS:
            raise InputError(
                f"These tables would have {layout.size:,} weights, past the limit.", fix
            )
        require_memory(4 * layout.size, "These tables", fix)
        return cls(game, layout, zeros((1, layout.size), np.float32))

    @property
    def patterns(self) -> tuple[Pattern, ...]:
        return self.layout.patterns

    def value(self, afterstate: Board) -> float:
        """The score still to come, on a board that has just been slid."""
        return self.values([afterstate])[0]

    def values(self, afterstates: Sequence[Board] | NDArray[Any]) -> list[float]:
        """The same for many, which may be an array of ranks by [board, row, column]."""
        if not all(isinstance(board, Board) for board in afterstates):
            boards = array_to_bytes(self.game, cast(Any, afterstates))
            afterstates = [from_bytes(self.game, cells) for cells in boards]
        afterstates = [*afterstates]
        meaning, outputs = self._meaning, self.outputs(afterstates)
        return [
            meaning.points(board, meaning.move_value(0, output))
            for board, output in zip(afterstates, outputs, strict=True)
        ]

    def outputs(self, afterstates: Sequence[Board]) -> list[float]:
        """What the weights give: points in a score network, and moves in a survival network."""
        for game in {board.game for board in afterstates}:
            require_models_game(self.name, self.game, game)
        outputs = np.zeros(len(afterstates))
        if afterstates:
            boards = np.stack([to_bytes(board) for board in afterstates])
            value_boards(self._lookup, boards, np.zeros(INDEX_ROW, np.uint32), outputs)
        self.check()
        self.require_numbers(outputs)
        return [*map(float, outputs)]

    def terms(self, board: Board) -> dict[str, float]:
        """Each pattern's and feature's part of an afterstate's value, in points."""
        patterns = self.layout.pattern_set.names
        names = [f"pattern {patterns[number]}" for number, _ in self.layout.features]
        names += [feature.name for feature in self.features]
        sums = {"bias": self.bias} if self.bias else {}
        weights = self.board_weights(board)[: len(names)]  # an outlook only scales them
        for name, weight in zip(names, weights.tolist(), strict=True):
            sums[name] = sums.get(name, 0.0) + weight
        output = sum(sums.values())
        scale = self.value(board) / output if output else 1.0
        return {name: scale * total for name, total in sums.items()}

    def board_weights(self, afterstate: Board) -> F32:
        """Those that a board reads: each pattern's under each symmetry, then each feature's, then
        the outlook's."""
        return self._read(*self._indices(afterstate))

    def set_board_weights(self, afterstate: Board, weights: ArrayLike) -> None:
        self._write(*self._indices(afterstate), weights)

    def pattern_weights(self, pattern: int, stage: int = 0) -> F32:
        """A copy of a table, with an axis of ranks for each cell, then one for each context.

        Features follow the patterns.
        """
        return self._read(self._stage(stage), table_indices(self.layout, pattern))

    def set_pattern_weights(self, pattern: int, weights: ArrayLike, stage: int = 0) -> None:
        self._write(self._stage(stage), table_indices(self.layout, pattern), weights)

    def copy(self) -> "Network":
        """One with weights of its own."""
        require_memory(self.weights.nbytes, f"A copy of {self.name}", "Close other programs.")
        twin = copy.copy(self)
        twin.weights, twin.is_shared = zeros(self.weights.shape, np.float32), False
        copy_mapped(self.weights, twin.weights)
        return twin

    def begin_changes(self) -> None:
        """Call it before writing to the weights. Its file stays as it is."""
        if self.is_shared:
            raise ModelError("Every `best` agent plays by this network.", "Change its copy().")
        self.preload()

    def _stage(self, stage: int) -> int:
        return whole_number("stage", stage, 0, len(self.stages))

    def _indices(self, board: Board) -> tuple[int, U32]:
        """A board's stage, and where its weights lie."""
        require_models_game(self.name, self.game, board.game)
        indices = np.zeros(INDEX_ROW, np.uint32)
        value_boards(self._lookup, to_bytes(board)[None], indices, np.zeros(1))
        self.check()
        return int(self._lookup.stage_of_rank[max(board.ranks)]), indices[: self.layout.reads]

    def _read(self, stage: int, indices: U32) -> F32:
        weights = self.weights[stage][indices]
        for earlier in self.weights[:stage][::-1]:  # weight promotion
            weights = np.where(weights == 0, earlier[indices], weights)
        return cast(F32, weights)

    def _write(self, stage: int, indices: U32, weights: ArrayLike) -> None:
        try:
            given = np.broadcast_to(np.asarray(weights, np.float32), indices.shape)
        except (TypeError, ValueError):
            raise InputError(
                f"Give one number, or an array of the shape {indices.shape}."
            ) from None
        if not np.isfinite(given).all():
            raise InputError("Some of these weights are not finite numbers.")
        self.begin_changes()
        self.weights[stage][indices] = given

    def analyse(self, board: Board) -> Analysis:
        """Its view of a board's moves, one slide deep."""
        outcomes, meaning = board.afterstates(), self._meaning
        outputs = self.outputs([after for after, _ in outcomes.values()])
        values = {
            move: meaning.move_value(outcomes[move][1], output)
            for move, output in zip(outcomes, outputs, strict=True)
        }
        return Analysis.of(meaning, board, values)

    def __repr__(self) -> str:
        return f"<Network for {self.game}, {len(self.patterns)} patterns>"

    def __getstate__(self) -> dict[str, Any]:
        if mapping_of(self.weights) is not None:  # its copy will count as checked
            self.require_numbers(self.weights)
        return super().__getstate__() | {"tdl_counters": {}}

    @classmethod
    def decode(cls, game: Game, contents: Contents) -> Self:
        metadata = contents.metadata
        tables, *traits = metadata["layout"].split("+")
        if tables not in (DENSE, HASHED) or not set(traits) <= set(_TRAITS):
            raise NewerFormat("layout", metadata["layout"])
        if metadata.get("encoding", sparse.ENCODING) != sparse.ENCODING:
            raise NewerFormat("encoding", metadata["encoding"])
        features = recalled(metadata, lambda given, size: compiled_feature(given, game, size))
        patterns = parse_patterns(metadata["patterns"], game)
        layout = Layout(
            game.rows,
            game.columns,
            patterns.cells,
            whole_number("ranks", metadata["ranks"], 4, RANKS),
            whole_number("hash_bits", metadata["hash_bits"], 0, 32),
            is_symmetric=_ASYMMETRIC not in traits,
            own_sizes=tuple(each.size for each in features),
            contexts=patterns.contexts,
            has_outlook=_OUTLOOK in traits,
        )
        stages = tuple(game.rules.face(game.rules.rank(t)) for t in parse_json(metadata["stages"]))
        bias, shape = float(metadata["bias"]), (len(stages) + 1, layout.size)
        # Kernels check no index, so everything that bounds one is checked here.
        if layout.ranks % 4 or layout.name != tables or layout.size > MAX_WEIGHTS:
            raise ValueError("its layout is impossible")
        if layout.has_outlook and (stages or not {_ORDERED, _SURVIVAL} <= set(traits)):
            raise ValueError("its outlook is impossible")
        if not math.isfinite(bias):
            raise ValueError("its bias is not a number")
        if "encoding" in metadata:
            require_memory(4 * math.prod(shape), "This network", "Close other programs.")
            weights = zeros(shape, np.float32)
            sparse.decode(contents.tensors["frames"], contents.tensors["bounds"], weights.ravel())
        else:
            weights = contents.tensors["weights"]
        if weights.shape != shape or weights.dtype != np.float32:
            raise ValueError("its weights do not fit its patterns")
        network = cls(game, layout, weights, bias, stages, features=features)
        for at, pattern in enumerate(layout.patterns):
            if (counters := contents.tensors.get(f"{_COUNTERS}.{at}")) is not None:
                network.tdl_counters[at] = np.asarray(counters, "<f4").reshape(
                    2 * 16 ** len(pattern)
                )
        if _ORDERED in traits:
            network.relative_from = checked_relative_from(game.rules, metadata["relative_from"])
        if _SURVIVAL in traits:
            network.discount = real_number("discount", metadata["discount"], 0.5, 1)
            network.calibration = checked_calibration(contents.tensors["calibration"])
        return network

    def encode(self) -> Contents:
        shape = {key: json.dumps(value) for key, value in self._shape().items()}
        # In the layout's name, so that a release without these refuses the file.
        traits = [_ORDERED] * bool(self.relative_from) + [_SURVIVAL] * bool(self.discount)
        traits += [_ASYMMETRIC] * (not self.layout.is_symmetric) + [_OWN] * bool(self.features)
        traits += [_CONTEXTS] * bool(self.layout.contexts) + [_OUTLOOK] * self.layout.has_outlook
        layout = "+".join([self.layout.name, *traits])
        names = {"patterns": str(self.layout.pattern_set), "layout": layout}
        calibration = {"calibration": self.calibration} if self.discount else {}
        counters = {f"{_COUNTERS}.{at}": each for at, each in self.tdl_counters.items()}
        return Contents(
            names | shape | stored(self.features),
            {"weights": self.weights, **calibration, **counters},
        )

    def copy_contents(self, step: str = "") -> Contents:
        self.require_numbers(self.weights)  # a user's own learner may have diverged
        return super().copy_contents(step)

    def describe(self) -> dict[str, Any]:
        return super().describe() | self._shape()

    def _shape(self) -> dict[str, Any]:
        shape = {"ranks": self.layout.ranks, "hash_bits": self.layout.hash_bits}
        traits = {"relative_from": self.relative_from, "discount": self.discount}
        present = {key: value for key, value in traits.items() if value}
        return {**shape, "stages": list(self.stages), "bias": self.bias, **present}

    @classmethod
    def read_tdl(cls, path: Path, data: U8) -> Self:
        layout, weights, counters = tdl.read_weights(path, data)
        network = cls(Game("2048"), layout, weights)
        network.name, network.tdl_counters = str(path), counters
        network.metadata = {**network.contents().metadata, "format": "TDL2048+"}
        return network

    def save_tdl(self, path: Path) -> None:
        """Write it for TDL2048+, which then gives every board below 65536 the same value."""
        game, usual = self.game, Game("2048")
        obstacles = {
            f"is for {game}": (game.rules, game.size) != (usual.rules, usual.size),
            "predicts survival, and not the score": bool(self.discount),
            "has relative codes": bool(self.relative_from),
            "has features of your own": bool(self.features),
            "has patterns with contexts": bool(self.layout.contexts),
            "has stages": bool(self.stages),
            "has one pattern twice": len(set(self.patterns)) < len(self.patterns),
        }
        if any(obstacles.values()):
            raise ModelError(
                f"{self.name} {max(obstacles, key=obstacles.__getitem__)}.",
                f"A .w file holds one stage of distinct patterns that predict the score of "
                f"{usual}, as `train td --value score` makes. Use .safetensors.",
            )
        self.require_numbers(self.weights)
        tdl.write_weights(path, self.layout, self.weights[0], self.bias, self.tdl_counters)

    def agent(
        self, game: Game, depth: int | None = None, time: float | None = None
    ) -> BuiltInAgent:
        if depth or time:
            return Expectimax(game, model=self, depth=depth, time=time)
        return NetworkAgent(self)

    def evaluator(self, game: Game) -> NetworkEvaluator:
        require_models_game(self.name, self.game, game)
        kind = SurvivalEvaluator if self.discount else NetworkEvaluator
        return kind(specialised(self._lookup), new_leaf_cache(), self.discount, self.calibration)

    def policy(self, game: Game) -> NetworkPolicy:
        """For one thread's whole games."""
        self.preload()
        return NetworkPolicy(self.evaluator(game))

    def preload(self) -> None:
        """Move the weights, which may be on disk, to huge pages."""
        if mapping_of(self.weights) is not None:
            require_memory(self.weights.nbytes, self.name, "Close other programs.")
            weights = zeros(self.weights.shape, np.float32)
            copy_mapped(self.weights, weights)
            self.require_numbers(weights)
            self.weights, self._lookup = weights, self._lookup._replace(weights=weights)
            self._drop_evaluators()  # they hold the file open

    def set_calibration(self, calibration: F32) -> None:
        self.calibration = calibration
        self._drop_evaluators()

    def _drop_evaluators(self) -> None:
        vars(self).pop("_meaning", None)
        self.version += 1

    def check(self) -> None:
        for feature in self.features:
            feature.check()

    def require_numbers(self, numbers: NDArray[Any]) -> None:
        """Check its weights, or values that came from them."""
        if not math.isfinite(float(numbers.min(initial=0)) + float(numbers.max(initial=0))):
            raise ModelError(f"{self.name} is damaged: some of its weights are not numbers.")

    @functools.cached_property
    def _meaning(self) -> NetworkEvaluator:
        """An evaluator only for what its values mean, so threads can share it."""
        return self.evaluator(self.game)

    @functools.cached_property
    def _lookup(self) -> Lookup:
        thresholds = [self.game.rules.rank(tile) for tile in self.stages]
        first = self.game.rules.rank(self.relative_from)
        addresses = [feature.address for feature in self.features]
        return Lookup(
            weights=self.weights,
            features=self.layout.reads,
            bias=self.bias,
            stage_of_rank=np.searchsorted(thresholds, np.arange(RANKS), "right").astype(np.int64),
            ranks=self.layout.ranks,
            relative_from=first,
            merge_span=merge_span(self.game.rules, first),
            mask=self.layout.mask,
            terms=self.layout.terms(),
            recipes=self.layout.recipes(),
            own=np.array([*zip(addresses, self.layout.own_bases, strict=False)], np.int64).reshape(
                -1, 2
            ),
            context_strides=self.layout.context_strides(),
            neighbours=neighbours(
                self.game.rows, self.game.columns, merge_span(self.game.rules, LARGE_RANK)
            ),
            has_outlook=self.layout.has_outlook,
            outlook_base=self.layout.outlook.start,
            outlook_bits=self.layout.outlook_bits,
        )


class NetworkAgent(BuiltInAgent):
    """Takes the best move one slide deep."""

    def __init__(self, network: Network) -> None:
        self.model = network

    def leaf_model(self) -> Network:
        return self.model

    def move_values(self, board: Board) -> dict[Move, float]:
        return self.model.analyse(board).values

    def analyse(self, board: Board, threads: int) -> Analysis:
        return self.model.analyse(board)

    def compile(self, game: Game, start: U8, stop: I64) -> CompiledAgent:
        episodes = new_episodes(GAMES_IN_FLIGHT, LOOK_AHEAD_FIELDS)
        return CompiledAgent(self.model.policy(game), episodes)
