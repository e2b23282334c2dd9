"""What every kind of tile model must do. Two kinds exist only here, and need no edit elsewhere."""

import functools
import json
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import httpx
import numpy as np
import pytest

from plyforge import ModelError, records, tiles
from plyforge.core.jit import inline
from plyforge.core.modelfile import Contents
from plyforge.tiles import Board, Game, Move
from plyforge.tiles.agent import BuiltInAgent, CompiledAgent
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.evaluator import Evaluator
from plyforge.tiles.models import KINDS, Model
from plyforge.tiles.policies import Policy

from support import POSITION

GAME = Game("2048")
BOARD = Board.parse(GAME, POSITION)
CROWDED = Board.parse(GAME, "2 4 8 16/4 2 32 64/2 8 4 256/8 2 2 1024")
DISCOUNT, POINTS = 0.5, 40


class ByRank(NamedTuple):
    worth: np.ndarray


class SurvivalEvaluator(Evaluator, ByRank):
    """Its values are discounted moves to come, in which rewards play no part."""

    @inline
    def value(self, game, after):
        total = 0.0
        for cell in range(game.cells):
            total += self.worth[after[cell]] * (1 + cell / 64)
        return total

    @inline
    def move_value(self, reward, value):
        return 1 + DISCOUNT * value

    @inline
    def value_needed(self, reward, move_value):
        return (move_value - 1) / DISCOUNT

    @inline
    def death_value(self, game, root, lowest, highest):
        return 0.0

    def points(self, board, move_value):
        return POINTS * move_value


class Survival(Model):
    kind, noun = "test-survival", "a survival model"

    def __init__(self, game, worth):
        super().__init__(game)
        self.worth = worth

    @classmethod
    def decode(cls, game, contents):
        return cls(game, np.array(contents.tensors["worth"]))

    def encode(self):
        return Contents({}, {"worth": self.worth})

    def evaluator(self, game):
        return SurvivalEvaluator(self.worth)

    def agent(self, game, depth=None, time=None):
        return tiles.Expectimax(game, model=self, depth=depth or 1, time=time)


class Table(Model):
    """Like an endgame table: stored in parts, played by look-up, and of no use to a search."""

    kind, noun = "test-table", "a table"

    def __init__(self, game, layers):
        super().__init__(game)
        self.layers = layers

    @classmethod
    def decode(cls, game, contents):
        return cls(game, contents.parts)

    def encode(self):
        return Contents({}, {}, self.layers)

    def agent(self, game, depth=None, time=None):
        return TableAgent(self)

    def describe(self):
        return super().describe() | {"layers": len(self.layers)}


class Layers(NamedTuple):
    chances: np.ndarray  # [layer, move]


class TablePolicy(Policy, Layers):
    @inline
    def choose(self, game, episode):
        total, best = 0, -1
        for cell in range(game.cells):
            total += game.faces[episode.board[cell]]
        chances = self.chances[total // 2 % 2]
        for move in range(4):
            if episode.rewards[move] >= 0 and (best < 0 or chances[move] > chances[best]):
                best = move
        return best


class TableAgent(BuiltInAgent):
    def __init__(self, table):
        self.table = table

    def move_values(self, board):
        chances = self.table.layers[str(sum(board.faces) // 2 % 2)]["chances"]
        return {move: float(chances[move]) for move in board.legal_moves()}

    def compile(self, game, start, stop):
        chances = np.array([self.table.layers[name]["chances"] for name in "01"])
        return CompiledAgent(TablePolicy(chances), new_episodes())


def survival():
    return Survival(GAME, 3 / np.arange(1.0, 37.0))


def table():
    return Table(GAME, {str(n): {"chances": np.roll([0.9, 0.7, 0.2, 0.4], n)} for n in range(2)})


def evolved(scores):
    options = {"generations": 1, "population": 8, "trials": 1, "survivors": 2, "elites": 1}
    return tiles.load_model(tiles.train_ga(GAME, scores=scores, seed=1, **options).model)


class Case(NamedTuple):
    make: object
    searches: bool = True


CASES = {
    "ntuple": Case(
        lambda: tiles.load_model(tiles.train_td(GAME, games=200, patterns="5x4patt", seed=1).model)
    ),
    "ntuple/score": Case(
        lambda: tiles.load_model(tiles.train_td(GAME, games=200, method="td", seed=1).model)
    ),
    "heuristic": Case(lambda: tiles.Heuristic(GAME, {"empty": 100, "monotonicity": 20})),
    "evolved": Case(functools.partial(evolved, "afterstates")),
    "evolved/moves": Case(functools.partial(evolved, "moves"), searches=False),
    "endgame": Case(lambda: tiles.endgame(GAME, "44", 16, save="t").table, searches=False),
    "test-survival": Case(survival),
    "test-table": Case(table, searches=False),
}


@pytest.fixture(autouse=True)
def _with_our_kinds(monkeypatch):
    for kind in (Survival, Table):
        monkeypatch.setitem(KINDS, kind.kind, f"{__name__}:{kind.__name__}")


class Saved(NamedTuple):
    model: Model
    path: Path
    searches: bool


@pytest.fixture(params=CASES)
def saved(request):
    case, path = CASES[request.param], Path("served", "it.safetensors")
    model = case.make()
    assert model.kind == request.param.partition("/")[0]
    tiles.save_model(model, path)
    return Saved(model, path, case.searches)


def values(agent, board=BOARD):
    return {entry.move: entry.value for entry in tiles.advise(board, agent, threads=1).moves}


def test_every_kind_has_a_case():
    assert {name.partition("/")[0] for name in CASES} == set(KINDS)


def test_it_is_saved_loaded_and_described(saved, cli):
    loaded = tiles.load_model(saved.path)
    assert (type(loaded), loaded.game) == (type(saved.model), GAME)
    assert cli("convert", saved.path, "copy.safetensors").status == 0
    assert values(loaded) == values("copy.safetensors") == values(saved.model)
    assert len(set(values(loaded).values())) > 1
    facts = cli("info", saved.path, "--json").json
    assert (facts["kind"], facts["game"], facts["size"]) == (loaded.kind, "2048", "4x4")
    for key, value in loaded.describe().items():
        assert facts[key] == value or facts[key] == json.loads(value)
    with pytest.raises(ModelError, match="is for 2048 on 4x4, not 2584"):
        tiles.make_agent("2584", saved.path)


def test_it_plays_records_and_reviews(saved):
    games = {"games": 2, "seed": 1, "until": 64}
    result = tiles.evaluate(GAME, saved.path, save="games.bin", **games)
    assert result.scores.tolist() == tiles.evaluate(GAME, saved.model, **games).scores.tolist()
    played = list(records.read("games.bin", "2048"))
    assert [game.score for game in played] == result.scores.tolist()
    review = records.review(played[0], saved.path)
    assert len(review.moves) == len(played[0].moves) > 10
    assert not review.worst() or saved.model.kind == "endgame"  # `best` looks deeper in advice
    assert [move.value for move in review.moves[:3]] == [
        max(values(saved.model, board).values()) for board in played[0].boards[:3]
    ]
    assert 0.2 < review.luck < 0.8


def test_its_compiled_games_are_its_refereed_ones(saved, monkeypatch):
    agent = tiles.make_agent(GAME, saved.path)
    refereed = tiles.evaluate(GAME, SimpleNamespace(choose=agent.choose), 3, seed=1, until=64)
    if saved.model.kind != "endgame":  # whose blocks are unpacked in Python
        monkeypatch.delattr("plyforge.tiles.batches.play_refereed")
    compiled = tiles.evaluate(GAME, agent, 3, seed=1, until=64)
    assert compiled.scores.tolist() == refereed.scores.tolist()


def test_it_guides_a_search_if_it_says_so(saved):
    assert saved.model.can_search(tiles.load_model(saved.path).metadata) == saved.searches
    for spec in (f"{search}:depth=2,model={saved.path}" for search in ("expectimax", "minimax")):
        if saved.searches:
            advice = tiles.advise(BOARD, spec)
            assert (advice.depth, {m.move for m in advice.moves}) == (2, set(BOARD.legal_moves()))
        else:
            with pytest.raises(ModelError, match="a search"):
                tiles.advise(BOARD, spec)
    if saved.searches:
        cell, _ = tiles.make_spawner(GAME, f"evil:model={saved.path}").place(BOARD)
        assert cell in BOARD.empty_cells()


def test_the_web_app_lists_and_plays_it(saved, serving):
    with (
        serving(saved.path.parent) as url,
        httpx.Client(base_url=url, timeout=300, trust_env=False) as client,
    ):
        agents = client.get("/api/v1/agents?game=2048").json()["agents"]
        assert {"agent": "run:it", "searches": saved.searches} in agents
        (run,) = client.get("/api/v1/runs").json()["runs"]
        assert run["model"]["kind"] == saved.model.kind
        asked = {"game": "2048", "board": POSITION, "agent": "run:it", "depth": 2}
        answer = client.post("/api/v1/tiles/advise", json=asked).json()
    assert answer["depth"] == (2 if saved.searches else tiles.advise(BOARD, saved.model).depth)
    expected = values(saved.model.agent(GAME, depth=2))
    assert {Move.parse(entry["move"]): entry["value"] for entry in answer["moves"]} == expected


def test_info_reports_a_damaged_part(cli):
    tiles.save_model(table(), "table.safetensors")
    part = next(Path("table.safetensors.parts").iterdir())
    part.write_bytes(part.read_bytes()[:-1] + b"\0")
    assert "checksum" in cli("info", "table.safetensors").err


def survival_value(after, slides, over_spawns):
    """The searches' definition, for the evaluator above."""
    if not slides:
        return sum(3 / (1 + rank) * (1 + cell / 64) for cell, rank in enumerate(after.ranks))
    spawns = [
        (odds / len(after.empty_cells()), after.place(cell, face).afterstates().values())
        for face, odds in GAME.spawn
        for cell in after.empty_cells()
    ]
    below = functools.partial(survival_value, slides=slides - 1, over_spawns=over_spawns)
    return over_spawns(
        [
            (odds, max((1 + DISCOUNT * below(board) for board, _ in slid), default=0))
            for odds, slid in spawns
        ]
    )


def mean(spawns):
    return sum(odds * value for odds, value in spawns)


def worst(spawns):
    return min(value for _, value in spawns)


@pytest.mark.parametrize(
    ("search", "over_spawns"), [(tiles.Expectimax, mean), (tiles.Minimax, worst)]
)
@pytest.mark.parametrize("board", [BOARD, CROWDED])
def test_the_searches_ask_the_evaluator_what_a_move_is_worth(search, over_spawns, board):
    agent = search(GAME, depth=3, model=survival())
    expected = {
        move: POINTS * (1 + DISCOUNT * survival_value(after, 2, over_spawns))
        for move, (after, _) in board.afterstates().items()
    }
    assert values(agent, board) == pytest.approx(expected, abs=0.1)
    assert agent.choose(board) == max(expected, key=expected.get)


def test_a_shared_search_asks_it_too():
    agent = tiles.Expectimax(GAME, depth=5, model=survival())
    shared = {m.move: m.value for m in tiles.advise(CROWDED, agent, threads=2).moves}
    assert shared == pytest.approx(values(agent, CROWDED), rel=1e-12)


def test_the_adversary_asks_it_too():
    cell, face = tiles.Evil(GAME, depth=2, tile="choose", model=survival()).place(BOARD)
    replies = BOARD.place(cell, face).afterstates().values()
    harm = max(1 + DISCOUNT * survival_value(after, 1, worst) for after, _ in replies)
    assert harm == pytest.approx(survival_value(BOARD, 2, worst))
