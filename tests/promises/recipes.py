"""How the product is made to write one small file of each kind."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from plyforge import amazons, records, tiles, use_functions
from plyforge.tiles import kit

MODEL, STATE, LOG = "run.safetensors", "run.resume.safetensors", "run.metrics.jsonl"
SEEDED = {"seed": 1, "threads": 1}
RUN = {"out": MODEL, **SEEDED}


class Recipe(NamedTuple):
    write: Callable[[], object]  # into the current folder
    trainer: str = ""  # the `plyforge train` command that can resume it
    needs: tuple[str, ...] = ()  # modules of an extra


def own_trunk():
    import torch

    return torch.nn.Conv2d(32, 2, 1)


# Fixtures hold these functions' results, so they must never change.
@kit.feature(40)
def kept_feature(ranks):
    return ranks[0, 1] + (ranks[3, 2] == 0)


def kept_term(ranks):
    return ranks[0, 1] - 0.5 * ranks[3, 2]


def kept_amazons_term(position):
    return position.territory(0) - 0.5 * position.mobility(1).sum()


use_functions(kept_feature, kept_term, kept_amazons_term)
_TERMS = {
    "heuristic-own-terms": ["empty", kept_term],
    "amazons-own-terms": ["ties", kept_amazons_term],
}


def _tuned(train, game, terms, **options):
    return Recipe(
        functools.partial(train, game, terms=_TERMS[terms], **options, **RUN), "heuristic"
    )


def _td(game="2048", **options):
    usual = {"games": 200, "patterns": "012,01,56", "ranks": 8, "method": "td"}
    return Recipe(functools.partial(tiles.train_td, game, **usual | options, **RUN), "td")


def _evolved(trainer, game, **options):
    train = getattr(tiles, f"train_{trainer}")
    usual = {"generations": 3, "population": 6, "trials": 1}
    return Recipe(functools.partial(train, game, **usual | options, **RUN), trainer)


def _alphazero(network=lambda: None, **shape):
    def write():
        small = {"games": 4, "iteration_games": 2, "arena_games": 0, "sims": 2}
        amazons.train_alphazero(5, network=network(), **small, **shape, **RUN)

    return Recipe(write, "alphazero", ("torch",))


def _evaluator(**options):
    return functools.partial(amazons.train_evaluator, 6, nodes=10, **options, **RUN)


def _fitted_evaluator():
    _evaluator(games=160, preset="network")()
    Path(STATE).unlink()  # large, and `evaluator` has one


def _from_network(save, **options):
    def write():
        network = _td(**options).write().model.rename("network")
        Path(LOG).unlink()
        save(network)
        network.unlink()

    return Recipe(write)


def _compressed(network):
    tiles.compress(network, MODEL, max_size="64KiB", games=20, **SEEDED)


def _for_tdl(network):
    tiles.save_model(tiles.load_model(network), "weights.w")


def _tile_games(name):
    return Recipe(lambda: tiles.evaluate("2048", "random", 2, save=name, **SEEDED))


def _amazons_games(name, format):
    def write():
        played = amazons.match("random", "random", 2, **SEEDED).records
        Path(name).write_bytes(records.to_bytes(played, format))

    return Recipe(write)


_TRIPLES = tiles.Rules("triples", [3**rank for rank in range(1, 12)], 729, lambda a, b: 2 * a + b)
_STAGED = {"patterns": "01,56,12", "stages": "64,128"}

RECIPES = {
    "ntuple-dense": _td(optimism=500),
    "ntuple-hashed": _td("2584", patterns="01234", ranks=24, table_size="64KiB"),
    "ntuple-staged": _td(**_STAGED),
    "ntuple-tc": _td(tiles.Game("2584", "3x3", "1:0.75,3:0.25"), method="tc", lambda_=0.5),
    "ntuple-own-rules": _td(tiles.Game(_TRIPLES, "2x3"), patterns="01,03"),
    "ntuple-survival": _td(codes="relative", relative_from=32, value="survival", practice="phases"),
    "ntuple-contexts": _td(patterns="012,01+room,56+room+large", table_size="64KiB"),
    "ntuple-compressed": _from_network(_compressed, **_STAGED),
    "heuristic": Recipe(
        lambda: tiles.train_heuristic("2048", games=20, depth=1, trials=1, **RUN), "heuristic"
    ),
    "ntuple-own-feature": _td(features=kept_feature),
    "heuristic-own-terms": _tuned(
        tiles.train_heuristic, "2048", "heuristic-own-terms", games=20, depth=1, trials=1
    ),
    "amazons-own-terms": _tuned(amazons.train_heuristic, 5, "amazons-own-terms", games=4),
    "ga": _evolved("ga", "2048", preset="classic", layers="3"),
    "es": _evolved("es", "2584", layers="2"),
    "neat": _evolved("neat", "2048", encoding="ranks", add_unit=0.8),
    "alphazero": _alphazero(blocks=1, channels=16),
    "alphazero-own-network": _alphazero(own_trunk),
    "evaluator": Recipe(_evaluator(games=1, preset="classic"), "evaluator"),
    "evaluator-fitted": Recipe(_fitted_evaluator),
    "evaluator-squares": Recipe(_evaluator(games=1, init="best"), "evaluator"),
    "book": Recipe(functools.partial(amazons.train_book, 5, games=4, nodes=500, **RUN), "book"),
    "endgame": Recipe(
        functools.partial(tiles.endgame, "2048", "x x x/2 0 0/0 0 0", 32, save=MODEL, threads=1)
    ),
    "endgame-goal": Recipe(
        functools.partial(
            tiles.endgame, "2584", "x 1/0 0/0 0", 13, goal=[1], save=MODEL, compress=True, threads=1
        )
    ),
    "tdl-weights": _from_network(_for_tdl, patterns="01,56"),
    "binary": _tile_games("games.bin"),
    "text": _tile_games("games.txt"),
    "jsonl": _tile_games("games.jsonl"),
    "sgf": _amazons_games("games.sgf", "sgf"),
    "little-golem": _amazons_games("games.txt", "little-golem"),
    "championship": _amazons_games("games.txt", "championship"),
    "moves": _amazons_games("games.txt", "moves"),
}


def resume(recipe, model):
    """Train the recipe's run for a few more games."""
    trainer = RECIPES[recipe].trainer
    more = {"out": model, "resume": True, "threads": 1, "games": 2}
    if recipe in _TERMS:
        more["terms"] = _TERMS[recipe]
    if hasattr(tiles, f"train_{trainer}") and "amazons" not in recipe:
        more["games"] = 20
        return getattr(tiles, f"train_{trainer}")(tiles.load_model(model).game, **more)
    if "own-network" in recipe:
        more["network"] = own_trunk()
    return getattr(amazons, f"train_{trainer}")(**more)
