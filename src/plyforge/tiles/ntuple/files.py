"""Networks to and from files: our own models, and TDL2048+'s weights."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from plyforge.core.arrays import F32, U32, unsigned
from plyforge.core.checks import whole_number
from plyforge.core.errors import ModelError, quote
from plyforge.core.jit import kernel
from plyforge.core.memory import require_memory, zeros
from plyforge.core.modelfile import Contents, parsing, release_pages
from plyforge.core.storage import prepare_output, replacing
from plyforge.tiles.formats.metadata import describe_game, described_game
from plyforge.tiles.formats.tdl import Table, write_tables
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.ntuple import sparse
from plyforge.tiles.ntuple.layout import DENSE, HASHED, MAX_WEIGHTS, Layout
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.patterns import format_patterns, parse_patterns
from plyforge.tiles.rules import Game

KIND = "ntuple"


def network_contents(network: Network) -> Contents:
    layout = network._layout
    metadata = {
        "kind": KIND,
        **describe_game(network.game),
        "patterns": format_patterns(layout.patterns),
        "layout": layout.name,
        "ranks": str(layout.ranks),
        "hash_bits": str(layout.hash_bits),
        "stages": json.dumps(network.stages),
        "bias": repr(float(network._bias)),
    }
    return Contents(metadata, {"weights": network._weights})


def stored_network(path: Path, contents: Contents) -> Network:
    metadata = contents.metadata
    with parsing(path):
        for key, known in (("layout", (DENSE, HASHED)), ("encoding", (sparse.ENCODING,))):
            if metadata.get(key, known[0]) not in known:
                raise ModelError(f"{path} has the {key} {quote(metadata[key])}. Upgrade Plyforge.")
        game = described_game(metadata)
        layout = Layout(
            game.rows,
            game.columns,
            parse_patterns(metadata["patterns"], game),
            whole_number("ranks", metadata["ranks"], 4, RANKS),
            whole_number("hash_bits", metadata["hash_bits"], 0, 32),
        )
        stages = tuple(game.rules.face(game.rules.rank(t)) for t in json.loads(metadata["stages"]))
        bias, shape = float(metadata["bias"]), (len(stages) + 1, layout.size)
        # Kernels check no index, so everything that bounds one is checked here.
        if layout.ranks % 4 or layout.name != metadata["layout"] or layout.size > MAX_WEIGHTS:
            raise ValueError("its layout is impossible")
        if not math.isfinite(bias):
            raise ValueError("its bias is not a number")
        if "encoding" in metadata:
            require_memory(4 * math.prod(shape), str(path), "Close other programs.")
            weights = zeros(shape, np.float32)
            sparse.decode(contents.tensors["frames"], contents.tensors["bounds"], weights.ravel())
        else:
            weights = contents.tensors["weights"]
        if weights.shape != shape or weights.dtype != np.float32:
            raise ValueError("its weights do not fit its patterns")
    return Network(game, layout, weights, bias, stages, str(path), dict(metadata))


def tdl_network(path: Path, tables: list[Table]) -> Network:
    """Move TDL2048+'s tables, which are indexed by nibbles, into our layout."""
    game = Game("2048")
    with parsing(path):
        layout = Layout(4, 4, parse_patterns([table.cells for table in tables], game), ranks=16)
    if layout.size > MAX_WEIGHTS:
        raise ModelError(f"{path} has more than the {MAX_WEIGHTS:,} weights that a stage can hold.")
    require_memory(4 * layout.size, str(path), "Close other programs.")
    weights = zeros((1, layout.size), np.float32)
    network = Network(game, layout, weights, _name=str(path))
    for number, table in enumerate(tables):
        terms = layout.pattern_terms(number)[:, :16]
        finite = _scatter(table.weights, _all_sums(terms[:3]), _all_sums(terms[3:]), weights[0])
        network._require_numbers(0.0 if finite else math.nan)
        release_pages(table.weights)
    network.metadata = {**network_contents(network).metadata, "format": "TDL2048+"}
    return network


def save_tdl(network: Network, path: Path) -> None:
    """Write a network for TDL2048+, which then gives every board below 65536 the same value."""
    game, patterns, usual = network.game, network.patterns, Game("2048")
    obstacles = {
        f"is for {game}": (game.rules, game.size) != (usual.rules, usual.size),
        "has stages": bool(network.stages),
        "has one pattern twice": len(set(patterns)) < len(patterns),
    }
    if any(obstacles.values()):
        raise ModelError(
            f"{network._name} {max(obstacles, key=obstacles.__getitem__)}.",
            f"A .w file holds one stage of distinct patterns, for {usual}. Use .safetensors.",
        )
    prepare_output(path, sum(4 * 16 ** len(pattern) for pattern in patterns))
    with replacing(path) as (draft,), draft.open("wb") as file:
        write_tables(file, [(cells, _by_nibbles(network, at)) for at, cells in enumerate(patterns)])


def _by_nibbles(network: Network, number: int) -> Iterator[F32]:
    """One pattern's weights in TDL2048+'s order. It has no bias, so each takes a share of ours."""
    layout = network._layout
    terms, share = layout.pattern_terms(number)[:, :16], network._bias / len(layout.features)
    inner = _all_sums(terms[:4])
    for outer in _all_sums(terms[4:]):
        weights = network._weights[0, (inner + outer) & layout.mask] + np.float32(share)
        network._require_numbers(float(weights.min()) + float(weights.max()))
        yield weights


def _all_sums(terms: U32) -> U32:
    """The sum of one term from each row, for every choice, with the first row's varying fastest."""
    sums = np.zeros(1, np.uint32)
    for row in terms:
        sums = np.add.outer(row, sums).ravel()
    return sums


@kernel
def _scatter(source: F32, inner: U32, outer: U32, target: F32) -> bool:
    """Copy weights to their new indices, and say whether all of them are finite."""
    finite = True
    for high in range(len(outer)):
        for low in range(len(inner)):
            weight = source[unsigned(high * len(inner) + low)]
            if weight != 0:  # most are untrained, and a page that is never written costs nothing
                target[outer[high] + inner[low]] = weight
                finite &= math.isfinite(weight)
    return finite
