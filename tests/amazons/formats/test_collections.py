import dataclasses
from pathlib import Path

import pytest

from plyforge import InputError, amazons, records
from plyforge.amazons import Move, Position, Record, Side
from plyforge.amazons.formats.collection import WRITERS
from plyforge.amazons.formats.legality import CROSS

MOVES = (Move.parse("d1-d7/g7"), Move.parse("g10-g8/i6"), Move.parse("g1-g3/g2"))
GAME = Record(Position.start(), MOVES, "甲队", "乙队", Side.BLACK, event="CCGC", place="2024 北京")
HEAD = "#[AM][甲队][乙队][后手胜][2024 北京][CCGC];"
LINES = "\n1 d1d7(g7) g10g8(i6)\n2 g1g3(g2)\n"
GOLEM = "(;EV[null]PB[b]PW[w]SO[s];W[d1-d7/g7];B[g10-g8/i6];W[g1-g3/g2])\n"


def read(text, encoding="utf-8", **options):
    return list(records.read(text.encode(encoding), **options))


def spelled(moves, between=" "):
    return between.join(map(str, moves))


def test_the_little_golem_sample(samples, cli):
    sample = samples / "little-golem-amazons.txt"
    games = list(records.read(sample))
    assert (len(games), sum(len(game.moves) for game in games)) == (300, 11_408)
    assert sum(game.start == CROSS for game in games) == 15
    assert sum(not game.moves for game in games) == 10
    assert cli("convert", sample, "games.sgf").status == 0
    assert cli("convert", "games.sgf", "games.txt").status == 0
    assert Path("games.txt").read_text().split() == sample.read_text().split()


def test_little_golem_has_our_colours_and_shows_its_start_by_its_moves():
    (game,) = read(GOLEM.replace(")", ";B[resign])"))
    assert (game.white, game.moves, game.winner) == ("w", MOVES, Side.WHITE)
    assert read(GOLEM.lower()) == read(GOLEM)
    assert read("(;EV[null];W[g10-g7/i7])")[0].start == CROSS
    both_fit = Record(CROSS, MOVES[:1])
    assert records.read_game(records.to_bytes([both_fit], "little-golem")).start == CROSS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        HEAD + LINES,
        (HEAD + LINES).upper().replace("\n", " \r\n\r\n"),
        HEAD.replace(";", "\uff1b 备注") + LINES.replace("(", "\uff08").replace(")", "\uff09"),
        "棋谱\n" + HEAD.rstrip(";") + LINES + "完",
        HEAD + "\n1 DJDDGD GAGCIE\n2 GJGHGI",
        HEAD + " 2024.8.3 A1-B2" + LINES,
        HEAD + LINES.lstrip(),
        HEAD + LINES.replace(" g10", "\n1 g10"),
    ],
)
def test_the_championships_forms(text, encoding):
    assert read(f"{text}\n{text}", encoding) == [GAME] * 2


@pytest.mark.parametrize(
    ("head", "facts"),
    [
        ("#[AM]", ("", "", None, "")),
        ("#[AM][a][b][先/后手胜][][e]", ("a", "b", None, "e")),
        ("#[AM][a][b][2024 北京][e]", ("a", "b", None, "e")),
        ("#[AM][a[1]][【x】b][先手胜][][e]", ("a[1]", "【x】b", Side.WHITE, "e")),
        ("#[AM][a[1][b][先手胜][][e]", ("a[1", "b", Side.WHITE, "e")),
        ("#[AM][先手胜][now][e]", ("", "", Side.WHITE, "e")),
    ],
)
def test_a_championship_head_may_lack_fields(head, facts):
    (game,) = read(head + LINES)
    assert (game.white, game.black, game.winner, game.event) == facts


@pytest.mark.parametrize(
    "text",
    [
        "d1-d7/g7 g10-g8/i6 g1-g3/g2",
        "My game\n\n1. d1d7(g7) g10g8(i6)\n\n2. g1g3(g2) *\n",
        "```\n1.0,d1-d7/g7,g10-g8/i6\n2.0,g1-g3/g2\nTo be continued\n```",
        "1. d1-d7/g7\n2. g10-g8/i6\n3. g1-g3/g2",
        "D1-D7xG7; G10-G8xI6; G1-G3xG2",
        "d1d7,d7g7 g10g8,g8i6 g1g3,g3g2",
        "d1 d7 g7\ng10 g8 i6\n# g8 #last note\ng1 g3 g2",
        'turn,white,black\n1,"d1-d7/g7","g10-g8/i6"\n2,"g1-g3/g2",',
        "move DJDDGD\nmove GAGCIE\nmove GJGHGI",
    ],
)
def test_plain_lists(text):
    assert read(text) == [Record(Position.start(), MOVES)]


def test_games_do_not_run_together():
    assert [game.moves for game in read(HEAD + LINES + "#[AM[a]" + LINES)] == [MOVES] * 2
    assert [game.moves for game in read("d1-d7/g7\nresign\ng1-g3/g2")] == [MOVES[:1], MOVES[2:]]


@pytest.mark.parametrize(
    ("ending", "winner", "reason"),
    [
        (" 1-0", Side.WHITE, ""),
        (",0\u20131,", Side.BLACK, ""),
        ("\nresign", Side.WHITE, "resignation"),
        ("\nWhite resigns", Side.BLACK, "resignation"),
        (" BLACK  RESIGNED.", Side.WHITE, "resignation"),
        (" 0-1 (White resigns)", Side.BLACK, "resignation"),
        (" {resigns}\n0-1", Side.BLACK, "resignation"),
    ],
)
def test_a_result_names_the_winner_and_ends_the_game(ending, winner, reason):
    game = Record(Position.start(), MOVES, winner=winner, reason=reason)
    assert read(f"{spelled(MOVES)}{ending}\n" * 2) == [game] * 2
    both = [game, dataclasses.replace(game, moves=())]
    assert list(records.read(records.to_bytes(both, "moves"))) == both


def test_a_result_has_the_colours_of_its_notation():
    for move in ("DJDDGD", "0 2 1 2 2 2"):
        assert read(f"{move} Black resigns")[0].winner is Side.BLACK
        assert read(f"{move} 1-0")[0].winner is Side.WHITE


@pytest.mark.parametrize("between", [" ", "\n"])
def test_games_with_nothing_between_them_are_parted_by_legality(between):
    first, second = (g.moves for g in amazons.match("random", "random", 2, seed=1).records)
    games = [first, second[:21], first[:30], second, MOVES]
    found = read(spelled(sum(games, ()), between) + " 0-1")
    assert [game.moves for game in found] == games
    assert [game.winner for game in found[1:3] + found[4:]] == [None, None, Side.BLACK]
    problem, last = read(spelled(first[:20] + first[21:] + second, between))
    assert (problem.game, problem.move, last.moves) == (1, 21, second)
    for slip in (first + MOVES[:1], MOVES + MOVES, first[:1] + first[2:]):
        (problem,) = read(spelled(slip, between))
        assert problem.move > 1


def test_a_list_shows_its_board():
    assert read("-1 -1 -1 -1 -1 -1\n0 2 1 2 2 2")[0].start == Position.start(8)
    assert read("a2-a3/a4")[0].start == Position.start(6)
    assert read("a2-a3/a2", size="5")[0].start == Position.start(5)


@pytest.mark.parametrize("format", WRITERS)
def test_each_format_keeps_the_games(format):
    games = amazons.match("random", "random", 2, seed=1).records
    again = list(records.read(records.to_bytes(games, format)))
    assert [(g.start, g.moves, g.winner) for g in again] == [
        (g.start, g.moves, g.winner) for g in games
    ]


@pytest.mark.parametrize("format", ["sgf", "little-golem", "championship"])
def test_facts_are_kept_and_names_stay_text(format):
    assert records.read_game(records.to_bytes([GAME], format)) == GAME
    named = dataclasses.replace(GAME, white="\x1b[2J]\n#[AM]\\", black="\n(;GM[18", event="a1a2")
    written = records.to_bytes([named], format)
    assert (b"\x1b" in written, [game.moves for game in records.read(written)]) == (False, [MOVES])


@pytest.mark.parametrize(
    ("good", "bad", "move", "cause"),
    [
        (GOLEM, GOLEM.replace("g8/i6", "g6/i6"), 2, "blocked at g7"),
        (GOLEM, GOLEM[:35] + "\n", None, "cut short"),
        (GOLEM, GOLEM[:8] + "\n", None, "cut short"),
        (GOLEM, GOLEM[1:], None, "lack the '(;'"),
        ("(;GM[18];B[djddgd])", "(;GM[18];B[djddgd]", None, "cut short"),
        ("(;GM[18];B[djddgd])", "(;GM[18];W[gagcie])", 1, "B's turn"),
        (HEAD + LINES, HEAD + LINES.replace("g1g3(g2)", "g1g"), 3, "not a move"),
        (HEAD + LINES, HEAD + "\n1 DJDDGD GAGCI\n2 GJGHGI\n", 2, "not a move"),
        (HEAD + LINES, HEAD + "\n1 d1d\n", 1, "not a move"),
        (HEAD + LINES, HEAD + LINES.replace("\n2", "\n3"), 3, "numbered 2 is missing"),
        (HEAD + LINES, HEAD + "\n2 g1g3(g2)\n", 1, "numbered 1 is missing"),
        ("(;DT[1];B[djddgd])\n", "(;DT[1];B[djddgd]\n", None, "cut short"),
        (f'"{GOLEM.strip()}"\n', f'"{GOLEM[:43]}"\n', None, "cut short"),
        (GOLEM, GOLEM.replace(";B", "B").replace(";W[g1", "W[g1"), 1, "several values"),
        (LINES, LINES.replace("g10g8", "oops g10g8"), 2, "'oops' is not a move"),
        (LINES, LINES + "White resigns 1-0\n", None, "both sides the winner"),
    ],
)
def test_a_bad_game_is_numbered_and_the_rest_are_read(good, bad, move, cause):
    first, problem, last = read(good + bad + good)
    assert first == last == read(good)[0]
    assert (problem.game, problem.move) == (2, move)
    assert cause in problem.reason
    assert records.judge((good + bad + good).encode()).problems == (problem,)


def test_a_file_with_no_whole_game_is_refused():
    with pytest.raises(InputError, match="cut short"):
        records.judge(GOLEM[:40].encode())
    with pytest.raises(InputError, match="no games"):
        records.judge("(\u00a0;GM[18])".encode())


def test_convert_reports_what_a_format_cannot_hold(cli):
    amazons.write_sgf([GAME, Record(Position.start(6))], "games.sgf")
    ran = cli("convert", "games.sgf", "a.txt", "--to", "championship", "--json")
    assert ran.status == 1
    result = ran.json
    assert (result["games"], result["problems"][0]["game"]) == (1, 2)
    assert cli("convert", "games.sgf", "b.txt", "--json").json["format"] == "moves"
    assert "exists" in cli("convert", "games.sgf", "b.txt").err
    assert "give --to" in cli("convert", "games.sgf", "c.bin").err


@pytest.mark.parametrize("text", [HEAD + LINES, GOLEM, LINES, f"Ply 3\n{GAME.final.fen}\n"])
def test_a_record_is_a_position(cli, text):
    result = cli("advise", "amazons", "-", "--agent", "random", "--json", stdin=text.encode("gbk"))
    assert result.json["fen"] == GAME.final.fen
