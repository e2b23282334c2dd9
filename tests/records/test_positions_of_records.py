from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plyforge import InputError, amazons, records, tiles
from plyforge.amazons import Move, Square
from plyforge.amazons.formats import sgf

from reference.amazons import random_position


@pytest.fixture(scope="module")
def games():
    return amazons.match("random", "random", 3, seed=1).records


def test_advice_for_a_move_of_a_recorded_game(cli, games):
    amazons.write_sgf(games, "a.sgf")
    command = "advise", "amazons", "a.sgf", "--agent=greedy", "--json"
    assert cli(*command, "--index=2", "--move=7").json["fen"] == games[1].positions[6].fen
    assert cli(*command, "--index=3").json["fen"] == games[2].final.fen
    assert f"from 1 to {len(games[0].positions)}" in cli(*command, "--move=99").err
    assert "fewer than 4" in cli(*command, "--index=4").err
    tiles.evaluate("2048", "random", 2, save="t.jsonl", seed=1)
    advice = cli("advise", 2048, "t.jsonl", "--index=2", "--move=9", "--agent=greedy", "--json")
    assert advice.json["board"] == records.read_game(Path("t.jsonl"), 2).boards[8].rows


@pytest.mark.parametrize("format", ["sgf", "little-golem", "championship", "moves"])
def test_a_game_played_to_its_end_has_its_winner(games, format):
    unnamed = amazons.Record(games[0].start, games[0].moves)
    assert records.read_game(records.to_bytes([unnamed], format)).winner is games[0].winner


@pytest.mark.parametrize("ending", ["", ";B[resign]", ";W[resign]", ";B[a1-a2/a3]", ";B[d10]"])
@pytest.mark.parametrize("root", ["", "EV[x.CROSS]PB[ Zoë ]PW[b]SO[s]", "PB[a]PB[b]", "BR[9]"])
def test_a_plain_game_reads_as_it_would_by_its_tree(monkeypatch, root, ending):
    data = f"(;{root};W[d1-d7/g7]{ending})".encode() + b"(;PB[b];W[g10-g7/i7];B[a4-c2/f2])"

    def read():
        found = [*records.read(data)]
        return found, [
            records.to_bytes([g], "sgf").replace(b";)", b")")
            for g in found
            if isinstance(g, amazons.Record)
        ]

    quickly = read()
    monkeypatch.setattr(sgf, "_plain_record", lambda game: None)
    assert quickly == read()


@given(st.integers(0, 50), st.data())
def test_after_is_play_for_each_move(seed, data):
    start = position = random_position(seed, 5, 0.2)
    squares = st.builds(Square, st.integers(0, 5), st.integers(0, 5))
    moves = []
    while position and not position.is_over and len(moves) < 4:
        legal = data.draw(st.sampled_from(position.legal_moves()))
        moves.append(
            data.draw(st.just(legal) | st.builds(Move, *(st.just(s) | squares for s in legal)))
        )
        try:
            position = position.play(moves[-1])
        except InputError:
            position = None
    assert start.after(moves) == position
