import os
from pathlib import Path

import pytest

from plyforge.amazons import Advice, MoveAdvice, Position
from plyforge.cli.advise.amazons import report_advice

from support import run_python

START = Position.start(6)
ENDING = "q1x1/xxxx/1xxq/Q1xx w"


def advise(cli, *arguments, **options):
    return cli("advise", "amazons", *arguments, "--agent", "greedy", **options)


def test_a_position_is_text_a_file_or_standard_input(cli):
    Path("six.fen").write_text(START.fen + "\r\n", encoding="utf-16")
    for given in ([START.fen], ["six.fen"], ["-"], ["Start", "--size", "6x6"]):
        result = advise(cli, *given, "--count", 2, "--json", stdin=START.fen.encode()).json
        assert (result["fen"], result["turn"], result["winner"]) == (START.fen, "white", None)
        first, second = result["moves"]
        assert result["best"] == first["move"] == first["line"][0]
        assert 1 >= first["value"] >= second["value"] >= 0
        assert (first["proven"], first["margin"]) == (False, None)


@pytest.mark.parametrize(
    "moves",
    [
        "d1-d7/g7 g10-g8/i6 a4-a1/a4",
        "1. d1d7(g7) g10g8(i6)\n2. a4a1(a4)",
        "D1-D7xG7,G10-G8xI6;A4-A1xA4",
        "d1d7,d7g7 g10g8,g8i6 a4a1,a1a4",
        "d1 d7 g7 g10 g8 i6 a4 a1 a4",
    ],
)
def test_moves_are_played_first_however_they_are_written(cli, moves):
    expected = Position.start().play("d1-d7/g7").play("g10-g8/i6").play("a4-a1/a4")
    assert advise(cli, "start", "--moves", moves, "--json").json["fen"] == expected.fen


def test_the_board_shows_territory_and_the_best_move(cli):
    result = advise(cli, ENDING)
    assert [line[:15].rstrip() for line in result.out.splitlines()[:2]] == [
        " 4  q  b  x  .",
        " 3  x  x  x  x",
    ]
    for text in ("White gets there first: 2", "out of reach: 1", "Cannot move: d2", "[w]"):
        assert text in result.out
    assert "The whole board is sealed, in squares: White 2, Black 1." in result.out
    counts = {"white": 2, "black": 1, "ties": 0, "unreachable": 1, "sealed": True}
    assert advise(cli, ENDING, "--json").json["territory"] == counts


def test_a_finished_game(cli):
    result = advise(cli, "xxxx/xxxx/xxxx/Qq2 w", "--json").json
    assert (result["best"], result["moves"], result["winner"]) == (None, [], "black")
    assert "White has no move, so Black wins" in advise(cli, "xxxx/xxxx/xxxx/Qq2 w").out


def test_the_engine_proves_an_ending(cli):
    arguments = ("advise", "amazons", ENDING, "--agent", "mcts:nodes=2000")
    best = cli(*arguments, "--json").json["moves"][0]
    assert (best["value"], best["proven"], best["margin"]) == (1, True, 1)
    assert "Proven: White wins by 1 move." in cli(*arguments).out


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"value": 0.0, "proven": True, "margin": -3}, "Proven: Black wins by 3 moves."),
        ({"value": 0.0, "proven": True, "margin": 0}, "Black wins by having the last move."),
        ({"value": 0.0, "proven": True, "margin": 0}, "loss by the last move"),
        ({"value": 1.0, "proven": True}, "Proven: White wins."),
        ({"value": 0.99999}, "99.9%"),
        ({"value": 0.5, "probabilities": (0.4, 0.25, 0.125)}, "40.0%    25.0%  12.5%"),
    ],
)
def test_what_the_agent_knows_is_put_in_words(capsys, fields, shown):
    move = START.legal_moves()[0]
    report_advice(START, Advice((MoveAdvice(move, line=(move,), **fields),)))
    assert shown in capsys.readouterr().out


def test_perft(cli):
    assert cli("perft", "amazons", "--depth", 2, "--size", 6, "--json").json["nodes"] == 238_532
    assert "2,176 nodes" in cli("perft", "amazons", "--depth", 1).out
    assert cli("perft", "amazons", "--depth", 1, "--position", ENDING, "--json").json["nodes"] == 4


def test_help_lists_each_familys_options_apart(cli):
    for command, tiles_only in (("advise", "--reach"), ("play", "--against")):
        shared, tiles, amazons = cli(command, "--help").out.split("\nOptions for ")
        assert ("--seed" in shared, tiles_only in tiles, "--moves" in amazons) == (True,) * 3


@pytest.mark.parametrize(
    ("arguments", "own", "other"),
    [(("amazons", "start"), "amazons", "tiles"), (("2048", "2 2/0 0"), "tiles", "amazons")],
)
def test_each_family_loads_only_its_own_code_and_prints_on_any_console(arguments, own, other):
    command = ("-X", "importtime", "-m", "plyforge", "advise", *arguments, "--agent", "random")
    result = run_python(*command, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert "Best move" in result.stdout
    assert "\\" not in result.stdout
    assert f" plyforge.{own}\n" in result.stderr
    assert f" plyforge.{other}\n" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("advise chess start", "Choose 2048, 2584 or amazons"),
        ("advise amazons 3q2q3", "not a FEN"),
        ("advise amazons -", "Standard input is empty"),
        ("advise amazons gone.fen", "No such file"),
        ("advise amazons gone.sgf", "No such file"),
        ("advise amazons two.sgf", "holds 2 games"),
        ("advise amazons start --size 3", "from 4 to 10"),
        ("advise amazons one.sgf --size 8", "is 10x10"),
        ("advise amazons start --count 0", "count must be"),
        ("advise amazons start --agent expectimax", "not an Amazons agent"),
        ("advise amazons start --moves d1-d7/g7,d10-d5/d4", "Move 2 of --moves: 'd10-d5/d4'"),
        ("advise amazons start --moves d1-d7/g7,g10", "g10' is not a move"),
        ("advise amazons start --games 200", "--games is for 2048 and 2584"),
        ("advise amazons start --spawn 2:1", "--spawn is for 2048 and 2584"),
        ("advise 2048 2,2/0,0 --count 5", "--count is for Amazons"),
        ("play 2584 --side black", "--side is for Amazons"),
        ("play amazons --against evil", "--against is for 2048 and 2584"),
        ("play amazons --side red", "not a side"),
        ("play amazons --side white --watch", "leave out --side"),
        ("play amazons --agent random --save one.sgf", "exists"),
        ("play amazons --agent random --save game.txt", "in .sgf"),
        ("play amazons --agent random --save one.sgf/game.sgf", "its folder is a file"),
        ("play amazons --agent random --force", "goes with --save"),
        ("perft amazons --depth -1", "depth must be"),
        ("perft 2048 --depth 1", "perft is for Amazons"),
        ("eval amazons", "plyforge match amazons"),
        ("compare amazons random greedy", "plyforge match amazons"),
        ("solve amazons", "plyforge advise amazons"),
        ("train td amazons", "plyforge train alphazero amazons"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, arguments, message):
    Path("one.sgf").write_text("(;GM[18];B[djddgd])")
    Path("two.sgf").write_text("(;GM[18])(;GM[18])")
    result = cli(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert len(result.err.splitlines()) == 1
    assert sorted(os.listdir()) == ["one.sgf", "two.sgf"]
