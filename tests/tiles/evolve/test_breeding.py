"""Selection, crossover, mutation, the strategy's step, and the contests."""

import numpy as np
import pytest

from plyforge.tiles import Game
from plyforge.tiles.evolve.champions import Champion, Standing
from plyforge.tiles.evolve.fitness import make_fitness
from plyforge.tiles.evolve.games import OUTCOME
from plyforge.tiles.evolve.genetic import GeneticAlgorithm, cross, mutate, select
from plyforge.tiles.evolve.methods import make_design
from plyforge.tiles.evolve.neat import Neat
from plyforge.tiles.evolve.presets import choose_settings
from plyforge.tiles.evolve.strategies import EvolutionStrategy, ascent
from plyforge.tiles.evolve.trials import Trials

METHODS = {"ga": GeneticAlgorithm, "es": EvolutionStrategy, "neat": Neat}


@pytest.fixture
def random():
    return np.random.default_rng(0)


def started(method, random, **given):
    settings = choose_settings(method, None, given)
    return METHODS[method](make_design(Game("2048", "2x3"), settings), settings, random)


@pytest.mark.parametrize("population", [2, 3, 7, 13])
@pytest.mark.parametrize("method", METHODS)
def test_the_size_stays_as_set(method, population, random):
    evolving = started(method, random, population=population)
    for generation in range(1, 25):
        evolving.breed(random.integers(3, size=population) * 1.0, generation, random)
        assert len(evolving.population) == population


@pytest.mark.parametrize("elites", [0, 1, 6])
def test_elites_go_on_unchanged(elites, random):
    evolving = started("ga", random, population=7, elites=elites)
    best_first = [one.weights.tolist() for one in evolving.population[::-1]]
    evolving.breed(np.arange(7.0), 1, random)
    kept = [one.weights.tolist() in best_first[:elites] for one in evolving.population]
    assert kept == [True] * elites + [False] * (7 - elites)


def test_the_fittest_and_the_survivors_blend_challenge_by_turns(random):
    evolving = started("ga", random, population=5, survivors=2)
    *_, second, first = (one.weights for one in evolving.population)
    assert evolving.challenger(np.arange(5.0), 1).weights.tolist() == first.tolist()
    assert evolving.challenger(np.arange(5.0), 2).weights == pytest.approx((first + second) / 2)


@pytest.mark.parametrize(
    ("kind", "fitness", "shares"),
    [
        ("truncation", [9, 1, 0], [1 / 3] * 3),
        ("tournament", [9, 1, 0], [19 / 27, 7 / 27, 1 / 27]),
        ("roulette", [-1, -3, -4], [0.75, 0.25, 0]),
        ("roulette", [5, 5, 5], [1 / 3] * 3),
    ],
)
def test_selection_favours_the_fit_as_stated(kind, fitness, shares, random):
    parents = select(kind, np.array(fitness, float), (20_000,), random)
    assert np.bincount(parents, minlength=3) / 20_000 == pytest.approx(shares, abs=0.015)


@pytest.mark.parametrize(
    ("kind", "blends", "switches"),
    [("none", False, 0), ("points", False, 3), ("arithmetic", True, 0), ("mixed", True, 3)],
)
def test_crossovers(kind, blends, switches, random):
    mothers = np.zeros((50, 400), np.float32)
    children = cross(kind, 3, mothers, mothers + 1, random)
    assert np.all((children > 0) & (children < 1)) == blends
    assert np.count_nonzero(np.diff(children), axis=1).max() == switches


def test_uniform_crossover_and_mutation_touch_their_share(random):
    genomes = np.zeros((100, 400), np.float32)
    assert cross("uniform", 1, genomes, genomes + 1, random).mean() == pytest.approx(0.5, abs=0.02)
    mutate(genomes, 0.2, 3.0, random)
    assert np.mean(genomes != 0) == pytest.approx(0.2, abs=0.01)
    assert genomes[genomes != 0].std() == pytest.approx(3, rel=0.05)


def test_the_strategy_climbs_and_stands_still_on_ties(random):
    offsets = random.standard_normal((500, 5), np.float32)
    heights = np.exp(np.concatenate([offsets[:, 2], -offsets[:, 2]]))
    step = ascent(heights, offsets)
    assert step[2] > 0.98 * np.linalg.norm(step)
    assert not ascent(np.ones(1000), offsets).any()


def test_the_classic_fitness_is_two_tiles_less_the_penalty():
    outcomes = np.zeros(2, OUTCOME)
    outcomes["board"][:, :4], outcomes["stuck"] = [[3, 9, 1, 7], [8, 8, 8, 0]], [False, True]
    assert make_fitness(Game("2048"), "tiles", 1000)(outcomes, None).tolist() == [640, -488]


class Pretend(Trials):
    """An individual is its true fitness, which each game hides under noise."""

    def play(self, individuals, numbers):
        self.games += numbers.size
        self.asked = [*getattr(self, "asked", []), (list(individuals), numbers.tolist())]
        values = np.array(individuals)[:, None] + self.random.normal(size=numbers.shape)
        return values, {"score": values}


def test_playoffs_give_the_better_half_more_games(random):
    trials = Pretend(None, random, None, None, None)
    settings = choose_settings("ga", None, {"trials": 2, "playoffs": 2, "shared_seeds": True})
    merit = trials.rank([0, 400, 100, 300, 200], settings).merit
    assert merit == pytest.approx([0, 400, 100, 300, 200], abs=3)
    assert trials.asked[1:] == [([400, 300, 200], [[0, 1]] * 3), ([400, 300], [[0, 1, 2, 3]] * 2)]


def test_nobody_outranks_a_finalist(random):
    settings = choose_settings("ga", None, {"playoffs": 2})
    for _ in range(50):
        trials = Pretend(None, random, None, None, None)
        merit = trials.rank(np.arange(8) / 1000, settings).merit
        assert {*(np.argsort(merit)[-2:] / 1000)} == {*trials.asked[-1][0]}


def test_a_few_lucky_games_do_not_reach_a_target(random):
    lucky = Standing(games=4, fitness=1.5)
    assert not lucky.reaches(1)
    for truth in (0.5, 1.5):
        champion = Champion(truth, lucky).confirmed(1, Pretend(None, random, None, None, None))
        assert champion.standing.reaches(1) == (truth > 1)


def test_without_shared_seeds_every_game_differs(random):
    trials = Pretend(None, random, None, None, None)
    trials.rank([0, 0], choose_settings("ga", "classic", {}))
    assert trials.asked[0][1] == [[0, 1, 2], [3, 4, 5]]


def test_a_lucky_holder_is_found_out_and_a_champion_is_scored_fairly(random):
    champion = Champion(0.0, Standing(games=3, fitness=0.9))
    for generation in range(1, 200):
        trials = Pretend(None, random, None, None, None)
        champion = champion.challenged(random.choice([-0.5, 0.5]), generation, 10**6, trials)
    assert champion.network == 0.5
    assert champion.standing.fitness == pytest.approx(0.5, abs=0.05)
