"""The course's later forms: its arena, and more ways to learn."""

from pathlib import Path

import pytest

from plyforge import read_metrics, records, tiles
from plyforge.tiles.course.arena import PLAYER, SPAWNER, Arena
from plyforge.tiles.course.players import make_players

GAME = tiles.Game("2048")
LEARN = "course", "--game=2048", "--seed=1", "--json"
SMALL = "patterns=4x5patt"


def entrant(role, dump):
    players = make_players(GAME, "name=P agent=greedy", "name=E", 0, 1, False)
    return Arena(GAME, players, [role], "me|secret", Path(dump))


def test_two_entrants_play_several_matches_at_once(cli):
    player, spawner = entrant(PLAYER, "player.txt"), entrant(SPAWNER, "spawner.txt")
    assert player.respond("@ login") == ["@ login me|secret P(player)"]
    assert spawner.respond("#X open P:Other") == ["#X open reject"]
    matches = dict.fromkeys(("#A", "#B", "#C"), 0)
    for match in matches:
        for side in (player, spawner):
            assert side.respond(f"{match} open P:$me") == [f"{match} open accept"]
    while matches:
        for match, step in [*matches.items()]:
            mover, other = (player, spawner) if step > 1 and step % 2 == 0 else (spawner, player)
            (answer,) = mover.respond(f"{match} ?")
            assert other.respond(answer) == []
            matches[match] += 1
            if answer.endswith("??"):
                del matches[match]
                assert [side.respond(f"{match} close E") for side in (mover, other)] == [[], []]
    for name in ("player.txt", "spawner.txt"):
        verdict = cli("judge", f"--load={name}", "--check", "--json").json
        assert (verdict["ok"], verdict["games"]) == (True, 3)
    ours, theirs = (
        [each.boards for each in records.read(n)] for n in ("player.txt", "spawner.txt")
    )
    assert ours == theirs


@pytest.mark.parametrize(
    "bad",
    [
        "nonsense",
        "#A",
        "#Z ?",
        "#A #Q",
        "#A 01",
        "#A #U",
        "#A 2Z",
        "#B ?",
        "#B 19",
        "#A ? ?",
        "#\x1b[2J ?",
    ],
)
def test_a_bad_line_is_reported_and_the_matches_go_on(cli, bad):
    lines = [
        "#A open P:E",
        "#B open P:E",
        "#A 01",
        "#A 11",
        bad,
        "#A ?",
        "@ status",
        "@ exit",
        "#A ?",
    ]
    flags = "--game=2048", "--shell", "--name=me", "--play=name=P agent=greedy"
    result = cli("course", *flags, stdin="\r\n".join(lines).encode())
    assert (result.status, result.out) == (0, "#A open accept\n#B open accept\n#A #R\n")
    assert result.err.count("Line ") == result.err.count("Line 5, ") == 1
    assert "Open matches: 2" in result.err
    assert "\x1b" not in result.err


def test_the_arena_adds_only_to_records(cli):
    Path("notes.txt").write_text("mine")
    assert "not a file of text records" in cli("course", "--shell", "--dump=notes.txt").err
    assert "does not learn" in cli("course", "--shell", f"--play=alpha=0.001 {SMALL}").err
    assert "go with --shell" in cli("course", "--name=me").err


def test_a_load_is_summarised_and_env_names_the_spawner(cli):
    played = cli("course", "--total=5", "--env=name=wind seed=3", "--save=stat.txt")
    assert records.read_game("stat.txt").spawner == "wind"
    assert cli("course", "--load=stat.txt").out.split("ops")[0] == played.out.split("ops")[0]


def test_each_way_to_learn_does_better_than_plain_td(cli):
    def score(keys, games=1500):
        return cli(
            *LEARN, f"--total={2 * games}", f"--block={games}", f"--play={SMALL} {keys}"
        ).json["blocks"][1]["mean_score"]

    plain = score("alpha=0.0025")
    for keys in ("method=tc", "alpha=0.0025 lambda=0.5"):
        assert score(keys) > 1.05 * plain, keys
    assert score("alpha=0.0025 depth=2", 100) > 1.2 * score("alpha=0.0025", 100)
    assert "Give alpha too" in cli("course", "--play=lambda=0.5").err


def test_a_network_is_large_only_if_asked(caplog):
    def layout(keys):
        return make_players(tiles.Game("2584"), keys, "", 0, 1, False).network.layout

    with caplog.at_level("INFO", "plyforge"):
        assert 4 * layout("patterns=4x6patt").size == 256 << 20
    assert "ranks=16" in caplog.text
    capped = layout("patterns=4x6patt ranks=12")
    assert (capped.ranks, capped.hash_bits) == (12, 0)


def test_the_log_goes_on_with_its_network_and_can_be_drawn(cli):
    blocks = cli(
        *LEARN, "--total=250", "--block=100", f"--play={SMALL} alpha=0.0025 save=w.bin"
    ).json
    assert [row["games"] for row in read_metrics("w.bin")] == [100, 250]
    assert read_metrics("w.bin")[0]["mean_score"] == pytest.approx(
        blocks["blocks"][0]["mean_score"], abs=0.06
    )
    cli(*LEARN, "--total=100", "--play=alpha=0.0025 load=w.bin save=w.bin")
    assert [row["games"] for row in read_metrics("w.bin")] == [100, 250, 350]
    assert cli("plot", "w.bin", "--out=curve.png").status == 0
    cli(*LEARN, "--total=100", f"--play={SMALL} alpha=0.0025 save=w.bin")
    assert [len(read_metrics(name)) for name in ("w.bin", "w.old1.bin")] == [1, 3]
