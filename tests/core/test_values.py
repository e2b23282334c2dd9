"""Intervals, units, agent strings, flags and the compile cache's key."""

import shlex
import time
from pathlib import Path

import numba
import numpy as np
import pytest
from scipy import stats

from plyforge import InputError
from plyforge.core.clock import now
from plyforge.core.compile_cache import source_digest
from plyforge.core.flags import as_flags
from plyforge.core.specs import spec_options
from plyforge.core.statistics import mean_interval, rate_interval
from plyforge.core.units import parse_bytes, parse_duration


@pytest.mark.parametrize("count", [2, 3, 4, 5, 6, 10, 1000])
def test_the_mean_interval_agrees_with_scipy(count):
    samples = np.random.default_rng(count).normal(size=count)
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    assert mean_interval(samples) == pytest.approx(tuple(expected), abs=1e-3)


@pytest.mark.parametrize("successes", [0, 1, 25, 40])
def test_the_rate_interval_agrees_with_scipy(successes):
    expected = stats.binomtest(successes, 40).proportion_ci(method="wilson")
    assert rate_interval(successes, 40) == pytest.approx(tuple(expected))


def test_durations_and_sizes():
    texts = ["10ms", "45s", " 1.5M ", "2h", "1h 30m", 3]
    assert [parse_duration(text) for text in texts] == [0.01, 45, 90, 7200, 5400, 3]
    assert (parse_bytes("2MiB"), parse_bytes("1gb")) == (2**21, 10**9)


@pytest.mark.parametrize("text", ["", "10", "0s", "-1s", "1x", "s", "1e9s", float("nan"), 0])
def test_bad_durations(text):
    with pytest.raises(InputError, match="not a duration"):
        parse_duration(text)


def test_a_value_in_an_agent_string_may_hold_commas_and_colons():
    options = spec_options(r"x:depth=3, model=C:\a,b.w", ("depth", "model"))
    assert options == {"depth": "3", "model": r"C:\a,b.w"}


def test_the_cache_key_follows_imports_and_nothing_else():
    files = {"a": "from plyforge.b import x", "b": "from plyforge.c import y", "c": "", "d": ""}

    def digest(**changes):
        for name, text in (files | changes).items():
            Path(f"{name}.py").write_text(text)
        return source_digest.__wrapped__(Path("a.py"), Path())

    assert digest() == digest(d="edited") != digest(c="edited")


def test_kernels_read_pythons_clock():
    read = numba.njit(lambda: now())
    before, inside, after = time.perf_counter(), read(), time.perf_counter()
    assert before - 1e-6 <= inside <= after + 1e-6


def test_options_become_flags_that_a_shell_reads_back():
    options = {"mask": False, "shared_seeds": True, "layers": (32, 16), "stages": (), "seed": None}
    options |= {"lambda_": 1 / 3, "penalty": 1000.0, "fitness": "mine:<lambda>; 1.0"}
    assert shlex.split(as_flags(options)) == [
        *("--no-mask", "--shared-seeds", "--layers", "32,16", "--stages", "none"),
        *("--lambda", "0.3333333333333333", "--penalty", "1000", "--fitness", "mine:<lambda>; 1.0"),
    ]
