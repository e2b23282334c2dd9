"""Boards and records in the shapes that other programs write, each with its right result."""

import json
import os
import re
from pathlib import Path

import pytest

from plyforge import InputError, records

FOLDER = Path(os.environ.get("PLYFORGE_SAMPLES", "nowhere"), "cases")


def cases(name, key):
    if not (FOLDER / name).exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason="PLYFORGE_SAMPLES is not set"))]
    found = json.loads((FOLDER / name).read_text("utf-8"))
    return [pytest.param(case, id=case[key]) for case in found]


def names_the_cause(message, right):
    (cause,) = re.findall(r"ranks|3 boards|unnamed large tile|d5 has yet to shoot|Threes!", right)[
        :1
    ]
    return cause in message


@pytest.mark.parametrize("case", cases("boards.json", "name"))
def test_a_board(case, cli):
    result = cli(
        "advise", case["game"], "-", "--agent=random", "--json", stdin=case["text"].encode()
    )
    if case["right"].startswith("refuse"):
        assert (result.status, names_the_cause(result.err, case["right"])) == (2, True)
    elif case["game"] == "amazons":
        assert result.json["fen"] == case["right"]
    else:
        assert "/".join(" ".join(map(str, row)) for row in result.json["board"]) == case["right"]


def facts_of(record):
    if hasattr(record, "spawns"):
        actions = records.to_bytes([record], "text").decode().split("|")[1]
        final = "/".join(" ".join(map(str, row)) for row in record.final.rows)
        plain = re.sub(r"\[\d+\]", "", actions)
        return {"game": record.game.name, "actions": plain, "final": final, "score": record.score}
    boards = {"start": record.start.fen, "final": record.final.fen}
    return {**vars(record), **boards, "moves": [*map(str, record.moves)]}


@pytest.mark.parametrize("case", cases("records.json", "file"))
def test_a_record(case):
    path, right = FOLDER / case["file"], case["right"]
    if isinstance(right, str):
        with pytest.raises(InputError) as refusal:
            records.read(path)
        assert names_the_cause(str(refusal.value), right)
        return
    right = right if isinstance(right, list) else [right]
    found = map(facts_of, records.read(path, encoding=case.get("encoding")))
    assert [{key: facts[key] for key in right[0]} for facts in found] == right
    if "encoding" in case:
        assert facts_of(records.read_game(path))["moves"] == right[0]["moves"]


def test_a_players_replay(samples):
    game = records.read_game(samples / "verse-2x4.vrs")
    assert (len(game.moves), game.score) == (343, 5228)
    assert game.final.rows == [[4, 8, 16, 32], [2, 64, 128, 512]]
