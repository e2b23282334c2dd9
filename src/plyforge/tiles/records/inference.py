"""Telling the game from the moves, for the formats that do not name it."""

import contextlib
from collections.abc import Callable

import numpy as np

from plyforge.core.errors import InputError
from plyforge.core.notices import notify
from plyforge.tiles.formats.actions import COURSE_CELLS, Batch, spawn_rank
from plyforge.tiles.records.faults import check, is_readable
from plyforge.tiles.records.replay import NO_FAULT, new_spawn_counts
from plyforge.tiles.rules import BUILT_IN, Game, Rules, format_spawn

Sample = Callable[[Game], Batch]  # a file's first games, as they read on a board

_LATER_2584 = Game("2584", spawn="1:0.75,3:0.25")
_FEWEST_THREES = 10  # spawned 3s that show the later variant; fewer may be errors
_THREES_OPENING = 9
_SIZES = [f"{r}x{c}" for r in range(2, 6) for c in range(2, 6) if r * c <= COURSE_CELLS]


def inferred_game(
    name: str,
    sample: Sample,
    rules: Rules | None,
    size: str | None,
    spawn: str | None,
    fallback: str | None,
) -> Game:
    """What is not given is what keeps the games legal for longest."""
    choices = [rules] if rules else [*BUILT_IN.values()]
    fits = _fits(sample, choices, [size], spawn)
    if not fits:
        return Game(choices[-1], size, spawn)  # raises the error for this size or spawn table
    if size is None and _legal_share(max(fits, key=fits.__getitem__), sample) < 0.5:
        others = _fits(sample, choices, [*_SIZES], spawn)
        fits = {
            game: fit for game, fit in others.items() if _legal_share(game, sample) > 0.5
        } or fits
    game, *tied = (game for game in fits if fits[game] == max(fits.values()))
    if sizes := sorted({each.size for each in tied} - {game.size}):
        raise InputError(f"{name} fits both {game.size} and {sizes[0]}.", "Give --size.")
    if tied and fallback is None and _legal_share(game, sample):
        raise InputError(f"{name} fits both 2048 and 2584, and does not say which.", "Give --game.")
    game = Game(fallback or "2584", game.size, spawn) if tied else game
    if size is None and game.size != "4x4":
        notify(f"{name} holds games on {game.size}.")
    if rules is None and spawn is None and game.name == _LATER_2584.name:
        later, spawns = Game(game.rules, game.size, _LATER_2584.spawn), new_spawn_counts()
        check(_lenient(game.rules, game), sample(game), spawns)
        if spawns.ranks[2] == 0 and spawns.ranks[3] >= _FEWEST_THREES:
            notify(f"{name} holds the variant of 2584 that spawns {format_spawn(later)}.")
            return later
    return game


def refuse_threes(name: str, sample: Batch) -> None:
    bounds = sample.entries[["start", "end"]].tolist()
    openings = [sample.actions[start:end][:_THREES_OPENING] for start, end in bounds]
    is_threes = [len(each) == _THREES_OPENING and spawn_rank(each).all() for each in openings]
    if np.mean(is_threes) > 0.5:
        raise InputError(
            f"{name} holds games of Threes!, which is another game: they have nine tiles before "
            "the first slide."
        )


def suggest_other_rules(name: str, game: Game, sample: Batch) -> None:
    fit = _fit(game.rules, game, sample)
    for other, rules in BUILT_IN.items():
        if _fit(rules, game, sample) > fit:
            notify(f"{name} fits {other} better than {game.name}. Try --game {other}.")


def _fits(
    sample: Sample, choices: list[Rules], sizes: list[str | None], spawn: str | None
) -> dict[Game, list[int]]:
    fits = {}
    for rules, size in ((rules, size) for rules in choices for size in sizes):
        with contextlib.suppress(InputError):  # a spawn table can rule a game out
            game = Game(rules, size, spawn)
            fits[game] = _fit(rules, game, sample(game))
    return fits


def _legal_share(game: Game, sample: Sample) -> float:
    check(_lenient(game.rules, game), batch := sample(game))
    return float(is_readable(batch).mean())


def _lenient(rules: Rules, board: Game) -> Game:
    """A game in which any small tile may spawn."""
    faces = rules.faces[:4]
    return Game(rules, board.size, dict.fromkeys(faces, 1 / len(faces)))


def _fit(rules: Rules, board: Game, sample: Batch) -> list[int]:
    """How many actions are valid under some rules: first ignoring rewards, then with them."""
    game, reached = _lenient(rules, board), []
    for batch in (sample._replace(rewards=np.zeros(0, np.int64)), sample):
        check(game, batch)
        reached.append(int((batch.entries["legal"] + (batch.entries["fault"] == NO_FAULT)).sum()))
    return reached
