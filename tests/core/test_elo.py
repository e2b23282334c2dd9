import math

import numpy as np
import pytest

from plyforge import InputError
from plyforge.core.elo import UNBOUNDED_ELO, Pairs, Sprt, elo_of, score_of


def test_elo_and_score_are_inverses():
    assert elo_of(0.75) == pytest.approx(190.85, abs=0.01)
    assert score_of(elo_of(0.3)) == pytest.approx(0.3)


def test_games_pair_up_by_number():
    pairs = Pairs.of({0: True, 1: True, 2: True, 3: False, 5: False})
    assert pairs == (1, 1, 0.5)
    assert pairs.score == 3 / 5


@pytest.mark.parametrize("count", [0.5, 1, 50, 10**6])
def test_a_sweep_stays_finite_and_uncertain(count):
    won, lost = Pairs(won=count), Pairs(lost=count)
    low, high = won.elo_interval
    assert -UNBOUNDED_ELO < low < won.elo < high == UNBOUNDED_ELO
    assert won.elo > 0
    assert (lost.elo, *lost.elo_interval) == pytest.approx((-won.elo, -high, -low))


def test_split_pairs_narrow_the_interval_but_never_close_it():
    assert 0 < Pairs(split=50).elo_interval[1] < Pairs(25, 0, 25).elo_interval[1] / 3


@pytest.mark.parametrize("odds", [(0.3, 0.5, 0.2), (0.5, 0, 0.5), (0.1, 0.85, 0.05), (0.9, 0.1, 0)])
def test_the_interval_covers_the_true_score(odds):
    samples = np.random.default_rng(1).multinomial(40, odds, 600).tolist()
    intervals = [Pairs(*counts).score_interval for counts in samples]
    assert np.mean([low <= Pairs(*odds).score <= high for low, high in intervals]) > 0.92


@pytest.mark.parametrize("pairs", [Pairs(7, 9, 3), Pairs(5, 0, 0), Pairs(0, 4, 0), Pairs(0, 1, 6)])
@pytest.mark.parametrize("score", [0.3, 0.5, 0.8])
def test_the_likelihood_is_the_highest_for_its_score(pairs, score):
    splits = np.linspace(1e-9, 2 * min(score, 1 - score) - 1e-9, 20_001)
    odds = np.stack([score - splits / 2, splits, 1 - score - splits / 2])
    assert pairs.log_likelihood(score) == pytest.approx((pairs @ np.log(odds)).max(), abs=1e-4)


@pytest.mark.parametrize(("elo", "right"), [(0, "elo0"), (100, "elo1")])
def test_sprt_keeps_to_its_error_rate(elo, right):
    rng, verdicts = np.random.default_rng(2), []
    for _ in range(300):
        test, counts = Sprt(0, 100), [0, 0, 0]
        while test.accepted is None:
            counts[2 - rng.binomial(2, score_of(elo))] += 1
            test = test.given(Pairs(*counts))
        assert abs(test.llr) >= math.log(19)
        verdicts.append(test.accepted)
    assert verdicts.count(right) >= 0.92 * len(verdicts)


@pytest.mark.parametrize("bounds", ["5", "a,b", "10,0", "0,nan", "1,2,3", 7])
def test_bad_sprt_bounds_are_refused(bounds):
    with pytest.raises(InputError, match="sprt"):
        Sprt.parse(bounds)
