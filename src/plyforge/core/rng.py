"""SplitMix64 (Steele, Lea and Flood, 2014), with one stream for each (seed, index).

A stream's whole state is one uint64, so a game in flight carries its own.
"""

import numpy as np

from plyforge.core.arrays import U64, signed
from plyforge.core.jit import inline

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@inline
def scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def stream_start(seed: int, index: int) -> np.uint64:
    """The first state of stream `index`. It depends on the two arguments alone."""
    return scramble(scramble(np.uint64(seed) + _GOLDEN_GAMMA) + np.uint64(index) * _GOLDEN_GAMMA)


@inline
def next_bits(stream: U64) -> np.uint64:
    """Advance the state in `stream[0]`, and return 64 random bits."""
    stream[0] += _GOLDEN_GAMMA
    return scramble(stream[0])


@inline
def below(bits: np.uint64, bound: int) -> int:
    """Turn the high 32 of some random bits into an integer in [0, bound)."""
    scaled = (bits >> np.uint64(32)) * np.uint64(bound)
    return signed(scaled >> np.uint64(32))


@inline
def fraction(bits: np.uint64) -> float:
    """Turn random bits into a number in (0, 1]."""
    return (signed(bits >> np.uint64(11)) + 1) * 2.0**-53
