import random

import pytest

from plyforge import InputError, ResourceError, tiles
from plyforge.tiles.formations.census import Census, usual_top
from plyforge.tiles.formations.formation import NAMED, Formation

from reference import formations as twin


def text_of(game, cells):
    rows = (cells[at : at + game.columns] for at in range(0, game.cells, game.columns))
    return "/".join(" ".join(map(str, row)) for row in rows)


def agrees(game, cells, target, goal=()):
    found = tiles.endgame(game, text_of(game, cells), target, goal=goal, threads=1).chances
    expected = twin.chances(game, cells, target, goal)
    assert {str(move): chance for move, chance in found.items()} == pytest.approx(
        expected, abs=2e-7
    )
    return found


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(60))
def test_any_small_formation_matches_the_recursion(seed):
    draw = random.Random(seed)
    name, size = draw.choice(["2048", "2584"]), (draw.randint(2, 4), draw.randint(2, 5))
    faces = tiles.Game(name).rules.faces
    spawn = draw.choice([None, {faces[0]: 1}, {faces[0]: 0.5, faces[1]: 0.25, faces[2]: 0.25}])
    game = tiles.Game(name, size, spawn)
    # Mostly in a corner, where they can move; at times anywhere.
    by_distance = sorted(
        range(game.cells),
        key=lambda cell: sum(divmod(cell, game.columns)) + draw.random() * draw.choice([1, 4]),
    )
    free = by_distance[: draw.randint(2, 5 if name == "2048" else 4)]
    goal = draw.sample(free, draw.randint(0, 2))
    cells = [draw.choice((0, *faces[:3])) if cell in free else "x" for cell in range(game.cells)]
    cells[free[-1]] = faces[0]
    agrees(game, cells, draw.choice(faces[3:6]), goal)


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("text", "target", "goal", "symmetries"),
    [
        ("2 4/0 2", 16, (), 8),
        ("2 4 0/0 2 2", 32, (), 4),
        ("2 0/2 4/0 2", 16, (2, 3), 4),
        ("2 0 4/0 2 0/0 2 2", 8, (), 8),
        ("x x x/4 0 2/2 2 0", 32, (), 2),
        ("x x x x/x x x x/x x x x/2 0 4 2", 16, (13, 14), 2),
        ("x x 2/x x 0/2 4 2", 16, (8,), 2),
        ("x 2 x/4 2 0/x 2 x", 16, (), 8),
    ],
)
def test_symmetric_formations_match_the_recursion(text, target, goal, symmetries):
    cells = [cell if cell == "x" else int(cell) for cell in text.replace("/", " ").split()]
    game = tiles.Game("2048", (text.count("/") + 1, len(text.split("/")[0].split())))
    locked = [at for at, cell in enumerate(cells) if cell == "x"]
    assert len(Formation(game, locked, target, goal).symmetries()) == symmetries
    assert any(agrees(game, cells, target, goal).values())


def test_symmetry_spares_the_mirror_images():
    def count(goal):
        formation = Formation(tiles.Game("2048"), NAMED["44"], 32, goal)
        return Census(formation, 5).afterstates()

    assert count([8, 11]) < 0.55 * count([8, 10])
    assert usual_top(Formation(tiles.Game("2048"), NAMED["44"], 32)) == 4


def test_free_tiles_that_play_could_never_make_are_still_exact():
    found = agrees(tiles.Game("2048", "2x3"), ["x", 64, 64, 128, 2, 2], 8, [1])
    assert 0 < max(found.values()) < 1


@pytest.mark.parametrize(
    ("text", "target", "goal", "expected"),
    [
        ("x x x 2/x x x 2/x x x 2/2 2 2 2", 64, "11 14", [0.805910, 0.805910, 0.707771, 0.707771]),
        ("x x x 0/x x x 0/x x 4 2/2 2 2 2", 128, "10", [0.811834, 0.811003, 0.771870]),
        ("x x x x/x x x x/2 2 2 4/0 0 2 2", 256, "11", [0.124619]),
    ],
)
def test_known_values(cli, text, target, goal, expected):
    run = cli("endgame", 2048, text, "--target", target, "--goal", *goal.split(), "--json")
    assert [round(move["chance"], 6) for move in run.json["moves"]][: len(expected)] == expected
    assert run.json["best"] == run.json["moves"][0]["move"]
    assert f"{run.json['states']:,} afterstates, in about" in run.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["X X X 2/X X X 2/X X X 2/2 2 2 2", "--goal", "11,14"],
        ["512 256 128 2/1024 2048 128 2/128 128 128 2/2 2 2 2", "--goal=14", "--goal", 11],
        ["--goal", 11, 14, "xxx1xxx1xxx11111"],
        ["x x x 1/x x x 1/x x x 1/1 1 1 1", "--ranks", "--goal", "11, 14"],
    ],
)
def test_the_ways_to_write_one_question(cli, arguments):
    assert "up         0.805910" in cli("endgame", 2048, *arguments, "--target", 64).out


def test_a_position_with_no_allowed_slide_has_no_best_move(cli):
    run = cli("endgame", 2048, "x x/x 2", "--target", 8, "--json")
    assert (run.status, run.json["best"], run.json["moves"]) == (0, None, [])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("PDF", {}, "--target"),
        ("PDF", {"target": 100}, "no tile '100'"),
        ("PDF", {"target": 4}, "above 4"),
        ("PDF", {"target": 32, "goal": [0]}, "goal cell 0 is locked"),
        ("PDF", {"target": 32, "goal": [16]}, "cell"),
        ("PDF", {"target": 32, "resume": True}, "go with --save"),
        ("x x/32 2", {"target": 32}, "already has 32"),
        ("x x/0 0", {"target": 32}, "empty"),
        ("x x/x x", {"target": 32}, "Every cell is locked"),
    ],
)
def test_bad_questions(text, options, message):
    with pytest.raises(InputError, match=message):
        tiles.endgame("2048", text, **options)


@pytest.mark.parametrize(
    ("game", "text", "target", "fitting"),
    [
        ("2048", "2 2 0 0/0 0 0 0/0 0 0 0/0 0 0 0", 2048, "L3 to"),
        ("2048", "444", 4096, "444 to"),
        ("2584", "L3", 2584, "L3 to"),
        ("2048", "x x/2 2", 2**30, "2 free cells to"),
        ("2048", "2 0 0 0 0/0 0 0 0 0/0 0 0 0 0/0 0 0 0 0/0 0 0 0 0", 2**34, "25 free cells to"),
    ],
)
def test_too_large_a_formation_is_refused_with_its_size_and_one_that_fits(
    game, text, target, fitting
):
    with pytest.raises(
        ResourceError, match=f"too large for this machine: .* afterstates.*{fitting}"
    ):
        tiles.endgame(game, text, target, threads=2)
