import json
import math
import re
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plyforge import ModelError

from fuzz import checkpoints
from fuzz.targets import TARGETS, survives


@st.composite
def mutated(draw, seeds):
    """An example with some stretches replaced, by pieces of the examples or by any bytes."""
    data, everything = draw(st.sampled_from(seeds)), b"".join(seeds)
    pieces = st.builds(
        lambda start, length: everything[start : start + length],
        st.integers(0, len(everything)),
        st.integers(0, 12),
    )
    for _ in range(draw(st.integers(1, 3))):
        start, length = draw(st.integers(0, len(data))), draw(st.sampled_from([0, 1, 2, 8, 999]))
        data = data[:start] + draw(pieces | st.binary(max_size=3)) + data[start + length :]
    return data


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_reads_its_examples(name):
    function, seeds = TARGETS[name]
    assert seeds
    for seed in seeds:
        function(seed)


def deeply_nested(seeds):
    """Each example, nested from the first bracket of each of its lines."""
    for seed in seeds:
        for found in re.finditer(rb"(?m)^[^\[{\n]*(?=[\[{])", seed):
            head, tail = seed[: found.end()], seed[found.end() :]
            yield head + b"[" * 20_000 + tail
            yield head + b'{"a":' * 10_000 + tail


@pytest.mark.parametrize("name", [name for name in TARGETS if any(deeply_nested(TARGETS[name][1]))])
def test_deep_nesting_crashes_no_parser(name):
    """Small mutations never get this deep."""
    for data in deeply_nested(TARGETS[name][1]):
        survives(name, data)


@pytest.mark.parametrize("name", TARGETS)
@settings(max_examples=80)
@given(data=st.data())
def test_a_parser_reads_or_refuses_anything(name, data):
    survives(name, data.draw(mutated(TARGETS[name][1])))


@pytest.mark.parametrize("tensor", [b"history", b"unfinished"])
@pytest.mark.parametrize("number", [math.nan, math.inf, -1e300])
def test_a_heuristic_run_refuses_a_damaged_number(tensor, number):
    with pytest.raises(ModelError, match=r"run\.resume\.safetensors is cut short or damaged"):
        checkpoints.resume_damaged(b"heuristic\n" + tensor + b"=" + struct.pack("<d", number))


@pytest.mark.parametrize("counter", range(3))
def test_a_neat_run_refuses_a_counter_that_fell_behind(counter):
    (example,) = (each for each in checkpoints.examples() if each.startswith(b"neat\n"))
    state = json.loads(example.partition(b"\nneat=")[2])
    state["counters"][counter] = 1
    with pytest.raises(ModelError, match="would reuse the key"):
        checkpoints.resume_damaged(b"neat\nneat=" + json.dumps(state).encode())


@pytest.mark.parametrize("size", [b"4", b"6"])
def test_an_alphazero_run_refuses_a_size_that_its_examples_lack(size):
    pytest.importorskip("torch")
    with pytest.raises(ModelError, match="another board size"):
        checkpoints.resume_damaged(b"alphazero\nsize=" + size)
