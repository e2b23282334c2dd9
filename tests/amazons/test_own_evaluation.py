"""Users' own evaluations of Amazons, the classic terms' weights, and alpha-beta."""

import copy
import pickle
import random

import numpy as np
import pytest

from plyforge import AgentError, InputError, ModelError, amazons
from plyforge.amazons import Position, Side, kit
from plyforge.amazons.evaluation.models import load_evaluator
from plyforge.core import known

import own_code
from amazons_values import describe_positions

START = Position.start(6)


def random_game(size, seed):
    position, chance = Position.start(size), random.Random(seed)
    while not position.is_over:
        yield position
        position = position.play(chance.choice(position.legal_moves()))


@pytest.mark.kernels
@pytest.mark.parametrize("size", [4, 7, 10])
def test_a_view_agrees_with_the_plain_territory(size):
    snake = Position.parse(
        "Q9/xxxxxxxxx1/10/1xxxxxxxxx/10/xxxxxxxxx1/10/1xxxxxxxxx/9x/xxxxxxxxxq w"
    )
    for position in (*random_game(size, 1), snake):
        view, mapped = kit.view(position), amazons.territory(position)

        def grid(by_square, blank, size=position.size):
            return [
                [by_square.get((file, rank), blank) for file in range(size)] for rank in range(size)
            ]

        pieces = dict.fromkeys(position.arrows, kit.ARROW)
        for side, colour in enumerate((position.turn, position.turn.other)):
            pieces |= dict.fromkeys(own := position.amazons(colour), (kit.MINE, kit.THEIRS)[side])
            queen, king = mapped.queen_distances[colour], mapped.king_distances[colour]
            assert view.queen_distances(side).tolist() == grid(queen, kit.UNREACHED)
            assert view.king_distances(side).tolist() == grid(king, kit.UNREACHED)
            assert view.territory(side) == len(mapped.owned(colour))
            assert view.mobility(side).tolist()[: len(own)] == [
                len(mapped.landings[a]) for a in own
            ]
        assert view.board().tolist() == grid(pieces, 0)


def test_a_function_ranks_moves_by_its_own_values_and_beats_greedy():
    advice = amazons.advise(START, "greedy:model=own_code:lead", count=1000, explain=True)
    leads = [-own_code.lead(kit.view(START.play(entry.move))) for entry in advice.moves]
    assert len(leads) == len(START.legal_moves())
    assert leads == sorted(leads, reverse=True)
    assert [entry.terms["own_code:lead"] for entry in advice.moves] == leads
    agent = amazons.make_agent("mcts:nodes=10000", 6, model=own_code.lead)
    assert amazons.match(agent, "greedy", 200, size=6, seed=1).score > 0.7
    travelled = pickle.loads(pickle.dumps(agent))  # as to a Ray worker
    assert amazons.advise(START, travelled).moves == amazons.advise(START, copy.copy(agent)).moves


def test_a_huge_value_for_a_decided_game_leaves_the_others_their_scale():
    def decisive(position):
        return np.inf if position.mobility(1).sum() < 12 else own_code.lead(position)

    advice = amazons.advise(START, amazons.make_agent("greedy", 6, model=decisive), count=1000)
    assert 0.1 < advice.moves[0].value - advice.moves[-1].value < 1


def outside(position):
    return position.board()[position.size, 0] if position.mobility(1).sum() == 31 else 0


def third_side(position):
    return position.territory(2)


def writing(position):
    position.queen_distances(0)[0, 0] = 0
    return 0


def misspelt(position):
    return position.teritory(0)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (outside, r"In \S+ w, .* the evaluator outside raised IndexError"),
        (writing, "cannot compile the evaluator writing: .*setitem.*readonly"),
        (third_side, "third_side raised IndexError: a side is 0"),
        (misspelt, r"Unknown attribute 'teritory' of type position \(test_own_evaluation.py"),
    ],
)
def test_a_bad_function_is_named(function, message):
    with pytest.raises(AgentError, match=message):
        amazons.advise(START, amazons.make_agent("mcts:nodes=5000", 6, model=function))


def negamax(position, depth, evaluator):
    if position.is_over:
        return -2.0
    children = [position.play(move) for move in position.legal_moves()]
    if depth > 1:
        return max(-negamax(child, depth - 1, evaluator) for child in children)
    values = describe_positions(evaluator, children)[1]
    return max(2.0 if child.is_over else -v for child, v in zip(children, values, strict=True))


@pytest.mark.kernels
@pytest.mark.parametrize("depth", [2, 3])
def test_alpha_beta_finds_the_values_of_plain_minimax(depth):
    classic, few = load_evaluator("classic"), {2: 60, 3: 18}[depth]
    games = (position for seed in range(3) for position in random_game(5, seed))
    positions = [position for position in games if len(position.legal_moves()) < few]
    assert len(positions) > 8
    for position in positions:
        exact = {
            move: (1 + np.clip(-negamax(position.play(move), depth - 1, classic), -1, 1)) / 2
            for move in position.legal_moves()
        }
        found = amazons.advise(position, f"alphabeta:depth={depth}", count=3).moves
        assert [e.value for e in found] == pytest.approx(sorted(exact.values(), reverse=True)[:3])
        for entry in found:
            assert (entry.value, entry.proven) == (
                pytest.approx(exact[entry.move]),
                exact[entry.move] in (0, 1),
            )
            last = position.after(entry.line)
            assert len(entry.line) == depth or last.is_over


def test_alpha_beta_deepens_under_a_clock():
    assert len(amazons.advise(START, "alphabeta:time=200ms", count=1).moves[0].line) >= 2
    assert amazons.advise(START, "alphabeta:time=0.001ms").best in START.legal_moves()
    assert not amazons.match("alphabeta", "random", 2, size=5, game_time="5s", seed=1).wins[1]


def test_the_classic_weights_can_be_set_and_are_shown(cli):
    agent, advise = "greedy:others=off,queen_territory=0.25", ("advise", "amazons", START.fen)
    shown = cli(*advise, "--agent", agent, "--explain", "--json").json
    assert {name: w for name, w in shown["weights"].items() if w} == {"queen_territory": 0.25}
    best = shown["moves"][0]
    mapped = amazons.territory(START.play(best["move"]))
    total = 0.25 * (len(mapped.owned(Side.WHITE)) - len(mapped.owned(Side.BLACK)))
    assert best["terms"]["queen_territory"] == total
    assert best["value"] == pytest.approx((1 + total / np.hypot(1, total)) / 2)
    assert "network" in cli(*advise, "--agent=best:nodes=100", "--explain").out
    for name, message in [
        ("mcts:model=best,tempo=1", "for the classic terms"),
        ("alphabeta:tempo=1/2", "one weight, or 6"),
        ("random", "has no terms"),
    ]:
        assert message in cli(*advise, "--agent", name, "--explain").err
    with pytest.raises(InputError, match="model goes with mcts"):
        amazons.make_agent("best", model=own_code.lead)


def test_own_terms_are_tuned_and_resumed(cli, monkeypatch):
    options = {"terms": ["enclosed", own_code.lead], "seed": 1}
    amazons.train_heuristic(6, out="whole", games=32, **options)
    amazons.train_heuristic(6, out="parts", games=16, **options)
    amazons.train_heuristic(out="parts", games=16, resume=True, terms=options["terms"])
    whole, parts = (
        amazons.advise(START, f"greedy:model={n}", explain=True) for n in ("whole", "parts")
    )
    assert whole.moves == parts.moves
    assert whole.weights["own_code:lead"] > 0.01
    assert whole.weights["queen_territory"] == 0
    total = sum(whole.moves[0].terms.values())
    assert whole.moves[0].value == pytest.approx((1 + total / np.hypot(1, total)) / 2, abs=1e-5)
    with pytest.raises(ModelError, match="terms of your own"):
        amazons.train_evaluator(init="whole")
    monkeypatch.setattr(known, "_GIVEN", [])
    assert "--functions 'own_code:lead'" in cli("match", "amazons", "whole", "random").err
    assert "has no option 'depth'" in cli("train", "heuristic", "amazons", "--depth=2").err


def test_a_network_is_an_agent_and_values_a_searchs_leaves():
    network, position = own_code.Central(), START.play("b1-b4/d4")
    for entry in amazons.advise(position, network, count=20).moves:
        board = kit.view(position.play(entry.move)).board()
        assert entry.value == pytest.approx(1 - network.value_batch(board[None])[0])
    for search in ("mcts:nodes=500", "alphabeta:depth=1"):
        advice = amazons.advise(position, amazons.make_agent(search, 6, model=network))
        assert advice.best.landing in map(amazons.Square.parse, ("c3", "c4", "d3"))
    signed = type("Signed", (), {"value_batch": lambda _, boards: -np.ones(len(boards))})()
    with pytest.raises(AgentError, match=r"Signed.value_batch returned -1.0"):
        amazons.advise(START, amazons.make_agent("mcts:nodes=50", 6, model=signed))
