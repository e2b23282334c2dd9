"""Players' replays, their reviews, and games from a start position."""

from pathlib import Path

import pytest

from plyforge import InputError, records, tiles
from plyforge.tiles import Board
from plyforge.tiles.formats.replays import _LEAGUE_DIGITS, _VERSE_DIGITS


def played(size, agent="greedy"):
    tiles.evaluate(tiles.Game("2048", size), agent, 1, seed=3, save="game.jsonl", force=True)
    return records.read_game("game.jsonl")


def replay(record, site):
    steps = []
    for move, (cell, face) in zip((0, 0, *record.moves), record.spawns, strict=True):
        row, column = divmod(cell, record.game.columns)
        if site == "verse":
            step = (0, 3, 1, 2)[move] | (face == 4) << 2 | column << 4 | row << 7
            steps.append("".join(_VERSE_DIGITS[step >> shift & 127] for shift in (14, 7, 0)))
        else:
            steps.append(_LEAGUE_DIGITS[row | column << 2 | (face == 4) << 4 | move << 5])
    size = record.game.size
    return f"{size}-1_" if site == "verse" else f"replay_{size}_" * (
        size != "4x4"
    ) or "replay_", steps


@pytest.mark.parametrize(
    ("site", "size"),
    [
        ("verse", "5x5"),
        *((s, z) for s in ("verse", "league") for z in ("4x4", "3x4", "3x3", "2x4")),
    ],
)
def test_a_replay_of_each_board_is_judged_and_converted(cli, site, size):
    prefix, steps = replay(record := played(size), site)
    Path("replay.txt").write_text(prefix + "".join(steps), "utf-8")
    assert cli("judge", "replay.txt", "--json").json["max_score"] == record.score
    assert cli("convert", "replay.txt", "out.jsonl").status == 0
    assert records.read_game("out.jsonl").boards == record.boards


@pytest.mark.parametrize(
    ("site", "damage", "reason"),
    [
        ("verse", lambda steps: [*steps[:22], "0€0", *steps[23:]], "not a character"),
        ("verse", lambda steps: [*steps[:22], steps[22][:2]], "cut short"),
        ("verse", lambda steps: [*steps[:22], "070", *steps[23:]], "off the|illegal"),
        ("league", lambda steps: [*steps[:22], "€", *steps[23:]], "not a character"),
    ],
)
def test_a_damaged_replay_names_its_step_and_is_reviewed_up_to_it(cli, site, damage, reason):
    prefix, steps = replay(record := played("4x4"), site)
    Path("replay.txt").write_text(prefix + "".join(damage(steps)), "utf-8")
    (problem,) = cli("judge", "replay.txt", "--json").json["problems"]
    assert problem["move"] == 21
    with pytest.raises(InputError, match=f"move 21: .*({reason})"):
        records.read_game("replay.txt")
    run = cli("review", "replay.txt", "--agent", "greedy", "--json")
    assert run.json["problem"] == problem
    assert [move["played"] for move in run.json["moves"]] == [*map(str, record.moves[:20])]
    assert "move 21" in run.err


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("damage", [b"\x81", b"\0" * 20], ids=["a bad byte", "zeros"])
def test_damaged_bytes_leave_the_earlier_steps(cli, encoding, damage):
    prefix, steps = replay(played("4x4", "random"), "league")
    Path("replay.txt").write_bytes((prefix + "".join(steps[:42])).encode(encoding) + damage)
    assert not "".join(steps[:42]).isascii()
    assert len(cli("review", "replay.txt", "--agent", "greedy", "--json").json["moves"]) == 40


def test_a_small_board_is_reviewed_against_perfect_play():
    review = records.review(played("2x3", "perfect"))
    assert (review.agent, review.accuracy, review.worst()) == ("perfect", 1, [])
    assert records.review(played("2x3")).worst()


def test_a_whole_game_shows_the_moves_that_cost_most_chance(cli):
    review = records.review(played("4x4"))
    losses = [move.chance_lost for move in review.costliest(3)]
    assert losses == sorted((m.best_chance - m.chance for m in review.moves), reverse=True)[:3]
    assert (review.agent, review.goodness_of_fit, losses[2] > 0) == ("best", None, True)
    assert cli("review", "game.jsonl").out.count("to make 2048, instead of") == 3


class FirstMove:
    def choose(self, board):
        return board.legal_moves()[0]


@pytest.mark.parametrize("agent", ["greedy", FirstMove()], ids=["compiled", "refereed"])
def test_every_game_begins_at_the_start_position(agent):
    start = Board.parse("2048", "64 32 0/0 2 0")
    result = tiles.evaluate("2048", agent, 5, start="64 32 0/0 2 0", seed=1, save="games.jsonl")
    games = [*records.read("games.jsonl")]
    assert {game.initial for game in games} == {start}
    assert [game.score for game in games] == result.scores.tolist()
    assert all(game.final.is_over for game in games)
    assert (
        tiles.compare("2048", [agent, "random"], 5, start=start, seed=1)[0].mean_score
        == result.mean_score
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--start", "2 4/4 2"], "no game to play"),
        (["--start", "64 2/0 0", "--until", 64], "already reached"),
        (["--start", "64 2/0 0", "--save", "games.bin"], ".jsonl"),
        (["--start", "64 2/0 0", "--size", "3x3"], "2x2"),
    ],
)
def test_a_bad_start_is_refused(cli, options, message):
    run = cli("eval", 2048, "greedy", *options)
    assert (run.status, message in run.err) == (2, True)
