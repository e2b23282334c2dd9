import itertools
import signal
import threading

import numpy as np
import pytest

from plyforge import AgentError, InputError
from plyforge.tiles import Board, Game, advise, compare, evaluate, make_agent

from reference import tiles as reference
from support import POSITION


class Greedy:
    def choose(self, board):
        outcomes = board.afterstates()
        return str(max(outcomes, key=lambda move: outcomes[move][1]))


class Delegate:
    """Hides a built-in agent, so that it plays through the Python referee."""

    def __init__(self, agent):
        self.choose = agent.choose


@pytest.mark.parametrize(("name", "mean"), [("2048", 1090), ("2584", 1980)])
def test_random_play_has_its_known_mean(name, mean):
    assert evaluate(name, "random", 20_000, seed=1).mean_score == pytest.approx(mean, rel=0.015)


@pytest.mark.parametrize("agent", ["random", "greedy", "model"])
def test_a_game_depends_only_on_the_seed_and_its_number(agent, model):
    agent = model if agent == "model" else agent
    one, many, other = (
        evaluate("2048", agent, games, seed=seed, threads=threads).scores.tolist()
        for games, seed, threads in ((40, 1, 1), (60, 1, 5), (40, 2, 1))
    )
    assert one == many[:40] != other
    assert len(set(many)) > 50


def test_a_users_agent_meets_the_same_games_as_a_built_in_one(model):
    ours, theirs = compare("2584", ["greedy", Greedy()], 10, seed=4)
    assert theirs.scores.tolist() == ours.scores.tolist()
    assert (theirs.agent, theirs.difference, theirs.difference_ci95) == ("Greedy", 0, (0, 0))
    ours, theirs = compare("2048", [model, Delegate(make_agent("2048", model))], 2, seed=4)
    assert theirs.scores.tolist() == ours.scores.tolist()


def test_the_summary_matches_the_games():
    first, second = compare("2048", ["random", "greedy"], 500, seed=1)
    assert second.difference == pytest.approx(second.mean_score - first.mean_score)
    assert 0 < second.difference_ci95[0] < second.difference < second.difference_ci95[1]
    assert second.max_score == max(second.scores)
    assert (second.reach[2], second.reach[2048]) == (1, 0)
    assert 0.3 < second.reach[256] < 0.9
    assert evaluate("2048", "random", 1).mean_score_ci95 is None


def test_scores_past_32_bits_are_exact():
    game = Game("2048", spawn={2**24: 0.9, 2**25: 0.1})
    result = evaluate(game, "greedy", 3, seed=1)
    assert result.scores.tolist() == [reference.play(game, 1, number) for number in range(3)]
    assert result.max_score > 2**32


def test_hooks_see_each_game_and_can_stop_it():
    class Learner(Greedy):
        def __init__(self):
            self.seeds, self.ends = [], []

        def start_game(self, seed):
            self.seeds.append(seed)

        def has_won(self, board):
            return board.max_tile >= 32

        def end_game(self, board, score):
            self.ends.append((board.max_tile, score))

    agent = Learner()
    result = evaluate("2048", agent, 5, seed=1)
    assert len(set(agent.seeds)) == 5
    assert max(agent.seeds) < 2**32
    assert agent.ends == [(32, score) for score in result.scores]


def test_a_users_spawner_places_every_tile():
    class FirstCell:
        def place(self, board):
            return board.empty_cells()[0], 4

    assert len(set(evaluate("2048", "greedy", 3, against=FirstCell()).scores)) == 1


@pytest.mark.parametrize("answer", ["sideways", None, 7, "left"])
def test_a_bad_move_is_reported(answer):
    agent = type("Stubborn", (), {"choose": lambda self, board: answer})()
    with pytest.raises(AgentError, match=r"Stubborn.choose returned.*legal moves are"):
        evaluate("2048", agent, 1)


@pytest.mark.parametrize("answer", [(0, 2), (1, 8), (99, 2), None])
def test_a_bad_spawn_is_reported(answer):
    spawner = type("Cheat", (), {"place": lambda self, board: answer})()
    with pytest.raises(AgentError, match=r"Cheat.place returned"):
        evaluate("2048", "greedy", 1, against=spawner)


def test_an_agents_exception_is_kept_as_the_cause():
    agent = type("Broken", (), {"choose": lambda self, board: 1 / 0})()
    with pytest.raises(AgentError, match=r"Broken.choose raised ZeroDivisionError") as raised:
        evaluate("2048", agent, 1)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("agent", ["random", "model"])
def test_ctrl_c_ends_the_threads(agent, model):
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        evaluate(
            "2048",
            model if agent == "model" else agent,
            2_000_000,
            progress=lambda _: signal.raise_signal(signal.SIGINT),
        )
    assert threading.active_count() == threads


def test_advice_is_sorted_and_includes_the_reward(model):
    board = Board.parse("2048", "2 2 8 8/0 0 0 0/0 4 0 0/0 4 0 0")
    network = make_agent("2048", model).leaf_model()
    advice = advise(board, model)
    assert advice.best == advice.moves[0].move
    assert all(a.value >= b.value for a, b in itertools.pairwise(advice.moves))
    for entry in advice.moves:
        assert (entry.after, entry.reward) == board.slide(entry.move)
        assert entry.value == entry.reward + network.value(entry.after)


def test_advice_from_agents_without_values():
    board = Board.parse("2048", POSITION)
    assert [entry.value for entry in advise(board, Greedy()).moves] == [None, None]
    assert {advise(board, "random", seed=seed).best for seed in range(20)} == {2, 3}
    agent = type("Odd", (Greedy,), {"move_values": lambda self, board: {"down": np.nan}})()
    with pytest.raises(AgentError, match="every legal move"):
        advise(board, agent)


def test_a_finished_game_has_no_advice():
    board = Board("2048", [[2, 4], [4, 2]])
    assert advise(board, "greedy").best is None
    with pytest.raises(InputError, match="Game over"):
        make_agent("2048", "random").choose(board)
