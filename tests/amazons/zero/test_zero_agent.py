from collections import Counter
from pathlib import Path
from unittest.mock import ANY, Mock

import numpy as np
import pytest

from plyforge import AgentError, InputError, ModelError, amazons
from plyforge.amazons import Position
from plyforge.amazons.protocols.clock import ClockedAgent
from plyforge.amazons.zero.models import bundled_path
from plyforge.amazons.zero.root import search_params
from plyforge.amazons.zero.search import TreeBatch
from plyforge.core.modelfile import Contents, read_file, save_file

from reference.amazons import random_position
from reference.zero import random_model
from support import run_python


@pytest.fixture
def five():
    save_file(Path("five.safetensors"), random_model(5).contents())
    return "five.safetensors"


@pytest.mark.parametrize("budget", ["sims=1", "sims=2", "sims=3,search=puct", "time=1ms"])
def test_the_smallest_budgets_give_legal_moves(five, budget):
    agent = amazons.make_agent(f"zero:model={five},{budget}", 5)
    for position in (random_position(seed, 5) for seed in range(40)):
        moves = agent.analyse(position, count=3).moves
        assert bool(moves) != position.is_over
        for entry in moves:
            assert entry.line[0] == entry.move
            assert 0 <= entry.value <= 1
            after = position
            for move in entry.line:
                after = after.play(move)


def test_sims_bounds_the_evaluations_and_count_can_list_every_move(five):
    start = Position.start(5)
    advice = amazons.advise(start, f"zero:model={five},sims=50,temperature=1e-60", count=10**12)
    assert 40 < advice.nodes <= 50
    assert sorted(entry.move for entry in advice.moves) == sorted(start.legal_moves())
    assert sum(np.prod(entry.probabilities) for entry in advice.moves) == pytest.approx(1)


@pytest.mark.parametrize("fault", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("search", ["gumbel", "puct"])
def test_outputs_that_are_not_finite_give_no_move(fault, search):
    def broken(planes, rows, values):
        rows[:] = values[:] = fault

    start, params = Position.start(5), search_params(search, 20, True)
    with pytest.raises(AgentError, match="not finite"):
        TreeBatch(5, 1, 20).search(broken, start.to_state(), np.ones(1, "u8"), params, 1)


def test_a_temperature_draws_from_the_policy(five):
    start, spec = Position.start(5), f"zero:model={five},sims=30,search=puct"
    entries = amazons.advise(start, spec, count=30).moves
    cold, warm = (amazons.make_agent(spec + t, 5, seed=1) for t in ("", ",temperature=1"))
    assert {cold.choose(start) for _ in range(5)} == {entries[0].move}
    assert {amazons.advise(start, warm, count=30, seed=s).moves for s in range(5)} == {entries}
    drawn = Counter(warm.choose(start) for _ in range(400))
    assert len(drawn) > 1
    for entry in entries:
        assert drawn[entry.move] / 400 == pytest.approx(entry.visits / 29, abs=0.07)


def test_a_temperature_holds_under_a_referees_clock(five):
    agent = amazons.make_agent(f"zero:model={five},temperature=1", 5)
    clocked, start = ClockedAgent(agent, 0.001, None, seed=1), Position.start(5)
    agent._drawn_first = Mock(wraps=agent._drawn_first)
    assert clocked.choose(start) in start.legal_moves()
    agent._drawn_first.assert_called_once_with(ANY, 1)


def test_a_sealed_position_is_solved_with_its_defects(five):
    (entry,) = amazons.advise("xxx1q/xxxxx/xxxxx/xQxxx/1x1xx w", five, count=1).moves
    assert (entry.proven, entry.margin, entry.value) == (True, 0, 0)


def test_a_path_alone_plays_and_knows_its_size(five, cli):
    result = cli("advise", "amazons", "start", "--agent", five, "--json").json
    assert result["fen"] == Position.start(5).fen
    assert set(result["moves"][0]["probabilities"]) == {"amazon", "landing", "arrow"}
    assert amazons.match(f"zero:model={five},sims=4", "random", 2, threads=1).games == 2
    facts = cli("info", five, "--json").json
    assert (facts["size"], facts["network"]) == ("5x5", {"blocks": 1, "channels": 16})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("sims=0", "sims must be"),
        ("sims=5,time=1s", "not both"),
        ("time=1s,search=gumbel", "give it sims"),
        ("memory=1KiB", "memory must be from"),
        ("memory=4MiB,sims=1000", "sims must be"),
        ("threads=0", "threads must be"),
        ("temperature=-1", "temperature must be"),
        ("network=os:getcwd", "built-in network"),
    ],
)
def test_bad_options_are_refused(five, options, message):
    with pytest.raises(InputError, match=message):
        amazons.make_agent(f"zero:model={five},{options}", 5)


def test_a_model_for_another_size_or_game_is_refused(five, model, cli):
    with pytest.raises(ModelError, match="on 5x5, not on 6x6"):
        amazons.make_agent(five, 6)
    with pytest.raises(ModelError, match="6x6, 8x8 and 10x10, not 7x7"):
        amazons.make_agent("zero", 7)
    for agent in (model, f"zero:model={model}"):
        with pytest.raises(ModelError, match="ntuple"):
            amazons.make_agent(agent)
    assert cli("eval", "2048", five).status == 2


@pytest.mark.parametrize("damage", ["cut", "nan", "shape", "missing"])
def test_a_damaged_model_is_refused(five, cli, damage):
    stored = read_file(Path(five))
    tensors = dict(stored.tensors)
    if damage == "missing":
        del tensors["policy.bias"]
    elif damage != "cut":
        tensors["policy.weight"] = np.full((48, 16 if damage == "nan" else 8), np.nan, "f4")
        tensors["policy.weight"][:, :8] = 0
    save_file(Path("bad"), Contents(stored.metadata, tensors))
    if damage == "cut":
        Path("bad").write_bytes(Path(five).read_bytes()[:-9])
    for command in (["info", "bad"], ["match", "amazons", "bad", "random"]):
        result = cli(*command)
        assert result.status == 2
        assert "bad is cut short or damaged" in result.err


@pytest.mark.parametrize("size", [6, 10])
def test_a_bundled_network_is_small_and_beats_greedy(size):
    assert bundled_path(size).stat().st_size <= 3_000_000
    result = amazons.match("zero:sims=100", "greedy", 6, size=size, adjudicate=True, seed=1)
    assert result.score > 0.5


def test_without_pytorch_playing_works_and_training_names_the_extra():
    script = """
import sys
sys.modules["torch"] = None
from plyforge import amazons
from plyforge.cli.main import main
print(amazons.advise(amazons.Position.start(6), "zero:sims=8").best)
main(["train", "alphazero", "amazons"])
"""
    result = run_python("-c", script)
    assert amazons.Move.parse(result.stdout) in Position.start(6).legal_moves()
    assert result.returncode == 2
    assert 'pip install -e ".[zero]"' in result.stderr
    assert not Path("runs").exists()
