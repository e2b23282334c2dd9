"""`convert` keeps all that its target can hold, and names the rest."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

from plyforge import InputError, amazons, records, tiles
from plyforge.amazons import Position, Record, Side
from plyforge.amazons.formats.collection import position_in
from plyforge.tiles import Board, Game
from plyforge.tiles.formats.tdl import write_tables

RICH = (
    "(;FF[4]GM[18]PB[Ann]PW[Bo]BR[1800]WR[1500]TM[600]RE[B+7]XY[mine]"
    ";B[djddgd]BL[590]C[a \\] bold\nstart](;W[gagcie];C[so far])(;W[dadbdc]C[worse]))"
)
MOVES = ";B[djddgd];W[gagcie])"


@pytest.mark.parametrize("way", [["b.sgf"], ["b.txt", "c.sgf"]], ids=["sgf", "little-golem"])
def test_sgf_keeps_its_comments_variations_ratings_clocks_and_margin(way):
    Path("a.sgf").write_text(RICH)
    for source, out in zip(["a.sgf", *way], way, strict=False):
        assert records.convert(source, out).dropped == ()
    written = Path(way[-1]).read_text().replace("bold\n", "bold ").replace("\n", "")
    assert all(
        part in written for part in ("BR[1800]", "WR[1500]", "TM[600]", "RE[B+7]", "XY[mine]")
    )
    assert written.endswith(RICH[RICH.index(";B") :].replace("\n", " "))


def test_what_a_format_cannot_hold_is_named(cli):
    Path("a.sgf").write_text(RICH)
    result = cli("convert", "a.sgf", "a.txt", "--to", "moves", "--json")
    named = {"comments", "variations", "ratings", "clocks", "margins", "players' names"}
    assert (result.status, {*result.json["dropped"]}) == (0, named | {"further SGF properties"})
    assert all(name in result.err for name in named)


def test_annotations_do_not_outlast_the_moves_or_the_result_that_they_describe():
    game = records.read_game(RICH.encode())
    for changed in (
        dataclasses.replace(game, moves=game.moves[:1]),
        dataclasses.replace(game, winner=Side.BLACK),
    ):
        assert records.read_game(records.to_bytes([changed], "sgf")) == changed


@pytest.mark.parametrize("format", ["sgf", "little-golem", "championship"])
def test_names_survive(format):
    game = Record(
        Position.start(), white="\U0001f469\u200d\U0001f4bb", black="\u0645\u06cc\u200c\u0646\u0627"
    )
    assert records.read_game(records.to_bytes([game], format)) == game


def test_a_control_character_in_a_name_hides_no_game():
    game = records.read_game(f"(;GM[18]PB[a\x01b]{MOVES}".encode())
    assert (game.white, len(game.moves)) == ("a\x01b", 2)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("許功", "big5"), ("山田表", "shift_jis"), ("Ольга", "cp1251"), ("José", "cp1252")],
)
def test_in_any_charset_the_moves_are_right_and_the_names_once_it_is_stated(name, encoding, cli):
    text = f"(;GM[18]PB[{name}]{MOVES}"
    assert len(records.read_game(text.encode(encoding)).moves) == 2
    stated = text.replace("PB", f"CA[{encoding}]PB").encode(encoding)
    other = f"(;GM[18]CA[GBK]PB[谢强]{MOVES}".encode("gbk")
    assert [game.white for game in records.read(stated + other)] == [name, "谢强"]
    Path("a.sgf").write_bytes(text.encode(encoding))
    assert cli("convert", "a.sgf", "b.sgf", "--encoding", encoding).status == 0
    assert amazons.read_sgf("b.sgf")[0].white == name
    assert "'klingon' is not an encoding" in cli("judge", "a.sgf", "--encoding", "klingon").err


def test_other_programs_can_open_what_we_write():
    assert "先手胜".encode("gbk") in records.to_bytes(
        [Record(Position.start(), winner=Side.WHITE)], "championship"
    )
    assert b"AB[ae][bf][ef][fe]" in records.to_bytes([Record(Position.start(6))], "sgf")


SIX = "1q2q1/q4q/6/6/Q4Q/1Q2Q1"


@pytest.mark.parametrize(
    "text",
    [
        f"{SIX} w a2-a3/a4 b6b5(b4)",
        f"FEN: {SIX} w - - 0 1\n1. a2-a3/a4 b6-b5/b4",
        f'[Event "x"]\n[FEN "{SIX}[PPpp] w"]\n\n1. a2a3,P@a4 {{ [%clk 0:04:59] }} b6b5,P@b4 *',
        f'[Position "{SIX} w"]\n1. a2-a3/a4 b6-b5/b4',
        f"{{{SIX} w}}\n1. a2-a3/a4 b6-b5/b4",
        f"https://example.org/analysis/{SIX}_w_-_-_0_1\na2-a3/a4 b6-b5/b4",
        f"(;GM[18]FEN[{SIX} w];W[aeadac];B[babbbc])",
        f"#[AM][a][b][][][];\n{SIX} w\n1 a2a3(a4) b6b5(b4)",
        f"position fen {SIX} w - - 0 1 moves a2a3,a3a4 b6b5,b5b4",
    ],
)
def test_moves_after_a_fen_are_played_from_it(text):
    final = Position.parse(f"{SIX} w").play("a2-a3/a4").play("b6-b5/b4")
    assert position_in(text) == records.read_game(text.encode()).final == final


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{SIX} w a2-a3", "not a move"),
        (f"{SIX} w 1 0 1 2 1 3", "not a move"),
        (f"{SIX} w\nb1 to b3, arrow b4", "not a move"),
        (f"{SIX.replace('/6/Q', '/2?3/Q')} w\n1. d1-d7/g7", "not a FEN"),
        (f"{SIX} w\n{Position.start(6).play('a2-a3/a4')}", "a drawing that differ"),
        (f"{Position.start(6)}\na2-a3/a4".replace(".", "\u00b7"), "both a drawing and moves"),
        (f"{Position.start(6)}\nLast move: White", "in doubt"),
        ("DJDDGD\nwhite: DADCCC", "not a move"),
        ("(;GM[18];B[djddgd])\n1. d1-d7/g7", "2 games"),
        (f"{SIX} w resigned early", "not a move"),
        (f"{SIX} w - - 0 1 ½a2a3", "a3 has yet to shoot"),
        (f"{SIX} w\n{SIX} b", "2 games or positions"),
        (f"{Position.start(6)}\na2-a3/a4", "both a drawing and moves"),
        ('[Variant "Chess960"]\n1. d1-d7/g7', "not Amazons"),
    ],
)
def test_what_cannot_be_played_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        position_in(text)


def test_a_fen_alone_takes_no_moves():
    with pytest.raises(InputError, match="'a2-a3/a4' follows it"):
        Position.parse(f"{SIX} w a2-a3/a4")


@pytest.mark.parametrize("line", ["Black's move", "Current player: Black", "Side to move: b"])
def test_a_drawing_may_name_the_side_to_move(line):
    assert position_in(f"{Position.start(6)}\n{line}").turn is Side.BLACK


def test_a_brace_in_a_comment_line_swallows_no_game():
    assert len([*records.read(b"1. d1-d7/g7 *\n# :-{\n1. d1-d2/d3 0-1\n# :-}")]) == 2


def test_our_own_drawing_is_a_position():
    position = Position.start().play("d1-d7/g7")
    assert Position.parse(str(position)) == position_in(str(position)) == position


def test_a_botzone_log_with_an_illegal_last_move_is_a_forfeit():
    answers = [
        {"0": {"verdict": "OK", "response": "0 2 1 2 2 2"}},
        {"1": {"verdict": "OK", "response": "0 0 1 1 2 2"}},
    ]
    log = [*answers, {"output": {"command": "finish", "content": {"0": 2, "1": 0}}}]
    game = records.read_game(json.dumps({"log": log}).encode())
    assert ([*map(str, game.moves)], game.winner, game.reason) == (
        ["a3-b3/c3"],
        Side.WHITE,
        "forfeit",
    )


def test_threes_is_named():
    with pytest.raises(InputError, match="Threes!"):
        records.judge(b"a:b@1|011223314253617283#R91|b@2")


TRIPLES = tiles.Rules("triples", [3**rank for rank in range(1, 12)], 729, lambda a, b: 2 * a + b)


@pytest.mark.parametrize(
    "game", [Game("2048"), Game("2584", "5x5", "1:0.5,2:0.3,3:0.2"), Game(TRIPLES, "2x3")], ids=str
)
def test_our_format_holds_any_game_with_its_players_and_seed(game):
    played = tiles.evaluate(game, "random", 4, seed=2**62 + 1, save="a.jsonl")
    games = list(records.read("a.jsonl"))
    assert [(each.game, each.player, each.seed, each.number) for each in games] == [
        (game, "random", played.seed, number) for number in range(4)
    ]
    assert [sum(each.rewards) for each in games[:1]] == [*played.scores[:1]]
    assert records.to_bytes(games, "jsonl") == Path("a.jsonl").read_bytes()
    verdict = records.judge("a.jsonl")
    assert (verdict.ok, verdict.mean_score) == (True, played.mean_score)


def test_unfair_cells_show_on_the_largest_board_too():
    class Last:
        def place(self, board):
            return board.empty_cells()[-1], 2

    tiles.evaluate(
        Game("2048", "5x5", "2:1"), "random", 1, against=Last(), until=128, save="a.jsonl"
    )
    assert "the last empty cell is chosen in 100.0%" in records.judge("a.jsonl").problems[-1].reason


def test_it_holds_a_start_which_the_courses_formats_cannot(cli):
    start = Board.parse("2048", "1024 1024 0/0 8 0")
    game = tiles.Record(start.game, ((2, 4),), (tiles.Move.LEFT,), start=start)
    tiles.evaluate(start.game, "random", 1, save="a.jsonl")
    with open("a.jsonl", "ab") as file:
        file.write(records.to_bytes([game], "jsonl"))
    assert (records.read_game("a.jsonl", 2), game.score) == (game, 2048)
    assert records.judge("a.jsonl").problems[0].move == 2
    result = cli("convert", "a.jsonl", "a.bin", "--json")
    assert (result.status, result.json["games"]) == (1, 1)
    assert result.json["dropped"] == ["players' names", "seeds"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version":1', '"version":2', "Upgrade Plyforge"),
        ('"4x4"', '"3x3"', "unlike the file's first"),
        ('"spawns":[[', '"spawns":[[99,2],[', "cell 99"),
        ('"moves":"', '"moves":"UU', "moves, and"),
        ('"moves"', '"slides"', "lacks 'moves'"),
        ("]]}", "]", "cut short"),
    ],
)
def test_a_bad_line_is_numbered_and_the_rest_are_read(old, new, cause):
    tiles.evaluate("2048", "random", 1, save="a.jsonl")
    line = Path("a.jsonl").read_text()
    first, problem, last = records.read((line + line.replace(old, new) + line).encode("utf-16"))
    assert (first, problem.game, cause in problem.reason) == (last, 2, True)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_replays(encoding):
    # 2 on cell 0 and 4 on cell 5; then right, and 2 on cell 0. Its time takes the first digit.
    for text in ("3x3-1_000" + "01A" + "é03", "replay_3x3_ 9@"):
        game = records.read_game(f"{text}\r\n".encode(encoding))
        assert game.final.rows == [[2, 0, 2], [0, 0, 4], [0, 0, 0]]


def tdl_file(name, tables, mark=b""):
    with open(name, "wb") as file:
        file.write(mark)
        write_tables(file, tables)


def test_tc_counters_come_back():
    weights, counters = np.arange(256, dtype="f4"), np.arange(512, dtype="f4")
    tdl_file("a.w", [((0, 1), [weights], counters)])
    tdl_file("a.bin", [((0, 1), [weights], counters)], mark=b"w")
    tiles.save_model(tiles.load_model("a.bin"), "b.safetensors")
    tiles.save_model(tiles.load_model("b.safetensors"), "c.w")
    assert Path("c.w").read_bytes() == Path("a.w").read_bytes()


def test_a_network_that_was_trained_without_symmetry_is_read_without():
    rng, board = np.random.default_rng(1), Board.parse("2048", "123401560028001a")
    lines = [(*range(4 * n, 4 * n + 4),) for n in range(4)] + [
        (*range(n, 16, 4),) for n in range(4)
    ]
    tables = [rng.normal(size=16**4).astype("f4") for _ in lines]
    tdl_file("a.w", [(cells, [table], None) for cells, table in zip(lines, tables, strict=True)])
    indices = [sum(board.ranks[cell] << 4 * at for at, cell in enumerate(cells)) for cells in lines]
    value = sum(table[index] for table, index in zip(tables, indices, strict=True))
    tiles.save_model(tiles.load_model("a.w"), "b.safetensors")
    for name in ("a.w", "b.safetensors"):
        assert tiles.load_model(name).value(board) == pytest.approx(value, abs=1e-4)


def test_the_same_cells_with_symmetry_keep_it():
    run = tiles.train_td("2048", out="net", games=50, patterns="0123,37bf,84c0", method="td")
    ours, board = tiles.load_model(run.model), Board.parse("2048", "1234015600210011")
    tiles.save_model(ours, "net.w")
    assert tiles.load_model("net.w").value(board) == pytest.approx(ours.value(board), abs=0.01)
