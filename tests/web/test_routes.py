import json

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plyforge import amazons, records, tiles
from plyforge.web import limits

from support import POSITION, boards

BOARD = tiles.Board.parse("2048", POSITION)
DEAD = [[2, 4], [4, 2]]
SIX = amazons.Position.start(6)


@pytest.mark.parametrize("spawner", ["random", "evil", "evil:tile=choose"])
def test_a_move_is_the_slide_and_one_new_tile(ask, spawner):
    asked = {"game": "2048", "board": POSITION, "move": "left", "spawner": spawner, "seed": 1}
    step = ask("tiles/move", **asked)
    assert step["board"] == BOARD.slide("left")[0].place(**step["spawned"]).rows
    assert step == ask("tiles/move", **asked)


def test_a_move_without_a_spawner_leaves_the_afterstate(ask):
    step = ask("tiles/move", game="2584", board="1597 987/0 0", move="left", spawner="none")
    assert (step["board"], step["reward"], step["won"]) == ([[2584, 0], [0, 0]], 2584, True)
    assert (step["paths"], step["spawned"]) == ([[0, 0], [1, 0]], None)


def test_advice_is_the_librarys(ask, model):
    for name, agent in [
        ("best", "best:depth=2"),
        ("run:small", f"expectimax:depth=2,model={model}"),
    ]:
        advice = ask("tiles/advise", game="2048", board=BOARD.rows, agent=name, depth=2)
        expected = [(str(entry.move), entry.value) for entry in tiles.advise(BOARD, agent).moves]
        assert [(entry["move"], entry["value"]) for entry in advice["moves"]] == expected


def test_a_solved_board_is_looked_up_and_one_that_no_game_reaches_is_searched(ask):
    for text, agent in [("1 2/0 0", "perfect"), ("2584 1/0 0", "expectimax")]:
        expected = tiles.advise(tiles.Board.parse("2584", text), agent).moves
        advice = ask("tiles/advise", game="2584", board=text)["moves"]
        assert [entry["value"] for entry in advice] == [entry.value for entry in expected]
    assert "reaches" in ask("tiles/advise", 422, game="2584", board=text, agent="perfect")


def test_a_finished_game_is_an_answer(ask):
    step = ask("tiles/play", game="2048", board=DEAD, agent="greedy")
    assert (step["move"], step["over"], step["board"]) == (None, True, DEAD)
    assert ask("tiles/advise", game="2048", board=DEAD, agent="greedy")["best"] is None


@pytest.mark.parametrize(
    ("game", "size"), [("2048", "4x4"), ("2584", "2x2"), ("amazons", "6"), ("amazons", "5")]
)
def test_every_agent_on_offer_can_play(client, ask, game, size):
    offer = client.get("agents", params={"game": game, "size": size}).json()["agents"]
    names = [entry["agent"] for entry in offer]
    assert ("run:small" in names, "run:judge" in names) == (game == "2048", game == "amazons")
    assert ("perfect" in names) == (size == "2x2")
    for name in names:
        if game == "amazons":
            start = ask("amazons/start", size=int(size))
            step = ask("amazons/play", position=start["fen"], agent=name, seconds=0.01)
            assert amazons.Position.parse(start["fen"]).play(step["move"]).fen == step["fen"]
        else:
            start = ask("tiles/start", game=game, size=size)
            assert (
                ask("tiles/play", game=game, board=start["board"], agent=name)["move"]
                in start["legal"]
            )


def test_an_outside_gui_plays_amazons_to_the_end(ask):
    state, position = ask("amazons/start", size=4), amazons.Position.start(4)
    while not state["over"]:
        table = state["legal"]
        legal = {f"{a}-{b}/{c}" for a in table for b in table[a] for c in table[a][b]}
        assert legal == set(map(str, position.legal_moves()))
        state = ask("amazons/play", position=state["fen"], agent="random")
        position = position.play(state["move"])
    assert state["winner"] == position.winner
    assert ask("amazons/play", position=state["fen"], agent="greedy")["move"] is None


def test_a_position_may_come_as_pieces_and_moves(ask):
    pieces = {"size": 4, "white": ["a1"], "black": ["d4"], "arrows": ["b2"]}
    assert ask("amazons/position", position=pieces, moves=["a1-a2/a1"])["fen"] == "3q/4/Qx2/x3 b"


@pytest.mark.parametrize(
    ("path", "fields", "cause"),
    [
        ("tiles/move", {"game": "2048", "board": DEAD, "move": "up"}, "changes nothing"),
        ("tiles/position", {"game": "2048", "board": [[2, 3], [0, 0]]}, "no tile '3'"),
        ("tiles/position", {"game": "2048", "board": [[2, "x"], [0, 0]]}, "board.0.1"),
        ("tiles/position", {"game": "2048", "board": [[0, 0], [0, 0]]}, "empty"),
        ("tiles/position", {"game": "2048", "board": DEAD, "bord": 1}, "'bord'"),
        ("amazons/move", {"position": SIX.fen, "move": "b1-b6/b5"}, "blocked at b6"),
        ("amazons/position", {"position": "<b>"}, "not a FEN"),
    ],
)
def test_bad_input_gets_one_message(ask, path, fields, cause):
    assert cause in ask(path, 422, **fields)


def tile_record(ask, moves=12):
    board = start = ask("tiles/start", game="2584", seed=3)["board"]
    record = {"game": "2584", "start": start, "moves": [], "spawns": []}
    for seed in range(moves):
        step = ask("tiles/play", game="2584", board=board, agent="random", seed=seed)
        board = step["board"]
        record["moves"].append(step["move"])
        record["spawns"].append(step["spawned"])
    return record


@pytest.mark.parametrize("format", ["binary", "text", "sgf", "moves"])
def test_a_record_survives_its_file(client, ask, format):
    record = {"game": "amazons", "start": SIX.fen, "moves": ["b1-b4/d4", "a5-a3/a4"]}
    record = tile_record(ask) if format in ("binary", "text") else record
    file = client.post("records/write", json={"record": record, "format": format}).content
    entry = client.post("records/read", content=file, params={"game": record["game"]}).json()
    assert record.items() <= entry["record"].items()
    assert not entry["more"]


def test_the_start_of_a_large_binary_file_gives_its_whole_games(client, monkeypatch):
    game = tiles.Record(tiles.Game("2048"), ((0, 2), (1, 2), (5, 4)), (tiles.Move.LEFT,))
    start = records.to_bytes([game] * 3, "binary")[:-5]
    assert client.post("records/read?game=2048", content=start).status_code == 422
    monkeypatch.setattr(limits, "LARGEST_BODY", len(start))
    last = client.post("records/read?game=2048&index=2", content=start).json()
    assert (last["record"]["moves"], last["more"]) == (["left"], False)
    assert "Leave out 'game'" in client.post("records/read?game=amazons", content=start).text


def test_a_games_problem_names_no_option(client):
    odd = tiles.Game("2048", spawn="2:0.5,8:0.5")
    game = tiles.Record(odd, ((0, 2), (1, 2), (5, 8)), (tiles.Move.LEFT,))
    entry = client.post("records/read?game=2048", content=records.to_bytes([game], "text")).json()
    assert "and not 2 or 4. The board" in entry["problem"]


def test_a_bad_game_does_not_hide_the_next(client):
    good = records.to_bytes([amazons.Record(SIX, SIX.play("b1-b4/d4").moves)], "sgf")
    file = good.strip()[:-1] + good[good.rindex(b";") :] + good  # the first repeats its move
    first, second = (client.post(f"records/read?index={n}", content=file).json() for n in (1, 2))
    assert (first["record"], first["more"]) == (None, True)
    assert "move 2" in first["problem"]
    assert second["record"]["moves"] == ["b1-b4/d4"]


def test_a_review_in_segments_is_the_review_of_the_whole(client, ask):
    record = tile_record(ask)
    file = client.post("records/write", json={"record": record, "format": "binary"}).content
    whole = records.review(records.read_game(file, game="2584"), "best:depth=1").moves
    middle = ask("tiles/replay", record=record)["boards"][5]
    rest = record | {"start": middle, "moves": record["moves"][5:], "spawns": record["spawns"][5:]}
    reviewed = ask("tiles/review", record=rest, depth=1)["moves"]
    assert [(m["loss"], m["luck"]) for m in reviewed] == [(m.loss, m.luck) for m in whole[5:]]
    assert "first two tiles" in ask("records/write", 422, record=rest, format="text")


@settings(max_examples=40)
@given(data=st.data(), board=boards(), agent=st.sampled_from(["expectimax", "minimax", "random"]))
def test_any_board_gets_an_answer(client, data, board, agent):
    asked = {"game": board.game.name, "board": board.rows, "agent": agent, "depth": 2}
    spawner = data.draw(st.sampled_from(["random", "evil", "none"]))
    response = client.post("tiles/play", json=asked | {"spawner": spawner})
    assert response.status_code == (200 if any(board.ranks) else 422)


def test_runs_are_listed_however_odd_their_files(serving, tmp_path):
    row = {"seconds": 1, "games": 2, "moves": 3, "loss": float("nan"), "note": "x", "elo": 10**400}
    (tmp_path / "young.metrics.jsonl").write_text(json.dumps(row) + '\n{"seconds": 2, "ga')
    (tmp_path / "damaged.metrics.jsonl").write_text("oops\n")
    (tmp_path / "damaged.safetensors").write_text("oops")
    (tmp_path / "damaged.resume.safetensors").write_text("oops")
    with serving(tmp_path) as url, httpx.Client(base_url=f"{url}api/v1", trust_env=False) as client:
        listed = {run["name"]: run for run in client.get("runs").json()["runs"]}
        assert {name: run["model"] for name, run in listed.items()} == {
            "young": None,
            "damaged": None,
        }
        assert listed["young"]["active"]
        rows = client.get("runs/young/metrics").json()["rows"]
        assert rows == [{"seconds": 1, "games": 2, "moves": 3}]
        message = client.get("runs/damaged/metrics").json()["detail"]
        assert message.startswith("Line 1 of damaged.metrics.jsonl")


@pytest.mark.parametrize("fen", ["4/4/4/Q3 w", "4/4/4/Q3 b", "4/4/4/4 w", "qx2/xx2/4/Q3 w"])
def test_lopsided_positions_from_the_editor_get_answers(ask, fen):
    for agent in ("best", "greedy"):
        advice = ask("amazons/advise", position=fen, agent=agent, seconds=0.01)
        assert (advice["best"] is None) == ask("amazons/position", position=fen)["over"]


def test_the_largest_tiles_get_numbers_for_values(ask):
    board = [[2**35, 2**34, 2**34, 0], *BOARD.rows[1:]]
    record = {"game": "2048", "start": board, "moves": ["left"], "spawns": [{"cell": 3, "face": 8}]}
    for agent in ("best", "minimax", "run:small"):
        (move,) = ask("tiles/review", record=record, agent=agent, depth=2)["moves"]
        assert move["loss"] >= 0


@pytest.mark.parametrize("game", ["2048", "2584"])
def test_a_dealt_drill_is_inside_its_formation(client, ask, game):
    first = client.get("drills", params={"game": game}).json()["drills"][0]
    board = ask("drills/start", game=game, drill=first["drill"], seed=1)["board"]
    grades = ask("drills/grades", game=game, drill=first["drill"], boards=[board, board[::-1]])
    assert grades["title"] == first["title"]
    assert [each["locked"] for each in grades["boards"]] == [[*range(8)], [*range(8, 16)]]
    assert [each["moves"][0]["grade"] for each in grades["boards"]] == [1, 1]


@pytest.mark.parametrize(
    ("drill", "message"),
    [
        ("256:0", "too large"),
        ("../small", "not a formation"),
        ("run:small", "not an endgame table"),
    ],
)
def test_a_drill_that_is_not_on_offer_is_refused(ask, drill, message):
    assert message in ask("drills/start", 422, game="2048", drill=drill)


def test_a_position_of_2584_is_drilled_to_the_tile_below_its_smallest_locked_one(ask):
    board = [[75025, 10946, 1597, 0], [28657, 4181, 610, 0], [233, 21, 1, 2], [1, 3, 1, 1]]
    assert ask("drills/start", game="2584", board=board)["drill"] == "13:0,1,2,4,5,6,8,9"
