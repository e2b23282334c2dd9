"""AlphaZero's kernels in plain Python: the planes, the network, the priors and PUCT."""

import math
from collections import Counter

import numpy as np

from plyforge.amazons.zero import planes as names
from plyforge.amazons.zero.models import ZeroModel
from plyforge.amazons.zero.policy import ARROW, LANDING, VACATED_QUERY

from reference.amazons import DIRECTIONS, distances, queen_reach

COMPASS = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]


def random_model(size, blocks=1, channels=16, seed=0):
    shapes = {"trunk.stem": (channels, 32, 1, 1), "policy": (48, channels), "owners": (1, channels)}
    shapes |= {f"trunk.layers.{n}": (channels, channels, 3, 3) for n in range(2 * blocks)}
    shapes |= {"hidden": (32, channels), "value": (2, 32)}
    normal, tensors = np.random.default_rng(seed).normal, {}
    for name, shape in shapes.items():
        tensors[f"{name}.weight"] = normal(0, math.prod(shape[1:]) ** -0.5, shape).astype("f4")
        tensors[f"{name}.bias"] = normal(0, 0.1, shape[0]).astype("f4")
    return ZeroModel(size, tensors, blocks, channels)


def planes(position):
    """[rank, file, plane]"""
    size, empty = position.size, position.empty
    sides = position.amazons(position.turn), position.amazons(position.turn.other)
    queen, king = ([distances(empty, side, longest) for side in sides] for longest in (99, 1))
    contested = king[0].keys() & king[1].keys()
    drawn = np.zeros((size, size, names.PLANES))
    for square in empty.union(*sides):
        own, seen = drawn[square.rank, square.file], queen_reach(empty, square)
        own[names.OPEN], own[names.EMPTY] = 1, square in empty
        own[names.VIEW] = math.sqrt(len(seen) / size)
        own[names.LIBERTIES] = len(queen_reach(empty, square, 1)) / 4
        own[names.PHASE] = len(contested) / size**2
        for side, amazons in enumerate(sides):
            own[names.AMAZON + side] = square in amazons
            own[names.MOBILE + side] = square in amazons and bool(seen)
            own[names.GAIN + side] = sum(queen[side].get(other) != 1 for other in seen) / size
            own[names.QUEEN + side] = 1 / queen[side].get(square, math.inf)
            own[names.KING + side] = 1 / king[side].get(square, math.inf)
            for amazon in amazons:
                landings = queen_reach(empty, amazon)
                own[names.ATTACKERS + side] += (square in landings) / 2
                cut = len(landings) - len(queen_reach(empty - {square}, amazon))
                own[names.CUT + side] += cut / 4
        leads = [by[1].get(square, 255) - by[0].get(square, 255) for by in (queen, king)]
        own[names.QUEEN_FIRST], own[names.KING_FIRST] = np.sign(leads)
        own[names.KING_LEAD] = np.clip(leads[1], -6, 6) / 4
        own[names.CONTESTED] = square in contested
        own[names.QUEEN_TIE] = square in contested and leads[0] == 0
    for side, amazons in enumerate(sides):
        for slot, amazon in enumerate(amazons):
            for file, rank in distances(empty, [amazon], 1):
                drawn[rank, file, names.REACH + 4 * side + slot] = 1
    return drawn


def forward(model, drawn):
    """The policy's rows [rank, file, number], the logit of a win, and the margin."""

    def layer(name, inputs):
        weight, bias = model.tensors[f"{name}.weight"], model.tensors[f"{name}.bias"]
        if weight.shape[2:] != (3, 3):
            return inputs @ weight.reshape(len(weight), -1).T + bias
        padded, size = np.pad(inputs, ((1, 1), (1, 1), (0, 0))), model.size
        places = [(1, 1), *((1 + up, 1 + across) for across, up in DIRECTIONS)]
        return bias + sum(
            padded[y : y + size, x : x + size] @ weight[:, :, y, x].T for y, x in places
        )

    mask = drawn[..., :1]
    features = layer("trunk.stem", drawn).clip(0) * mask
    for block in range(model.blocks):
        inner = layer(f"trunk.layers.{2 * block}", features).clip(0) * mask
        features = (features + layer(f"trunk.layers.{2 * block + 1}", inner)).clip(0) * mask
    win, margin = layer("value", layer("hidden", features.sum((0, 1)) / (2 * model.size)).clip(0))
    return layer("policy", features), win, margin * model.size


def priors(position, rows, chosen):
    """The chance of each legal square for the part that follows the squares `chosen`."""

    def row(square):
        return rows[square.rank, square.file]

    def flight(part, start, target):
        step = np.subtract(target, start)
        query = row(start)[part.query : part.query + part.width]
        if part is ARROW:
            query = query + row(chosen[0])[VACATED_QUERY:]
        return (
            row(target)[part.directions + COMPASS.index(tuple(np.sign(step)))]
            + row(target)[part.slope] * abs(step).max() / 4
            + row(target)[part.key : part.key + part.width] @ query
        )

    if not chosen:
        logits = {a: row(a)[0] for a in position.amazons(position.turn) if position.landings(a)}
    elif len(chosen) == 1:
        logits = {t: flight(LANDING, chosen[0], t) for t in position.landings(*chosen)}
    else:
        logits = {t: flight(ARROW, chosen[1], t) for t in position.arrow_targets(*chosen)}
    total = sum(map(math.exp, logits.values()))
    return {square: math.exp(logit) / total for square, logit in logits.items()}


def puct(position, evaluate, simulations, c_puct):
    """The visits and the summed results of every path of squares from the root.

    `evaluate(position, path)` gives the rows, the logit of a win and the margin.
    """
    visits, utilities, results, rows = Counter(), Counter(), Counter(), {}
    for _ in range(simulations):
        path, here = (), position
        while path in rows:
            start = path
            for part in range(3):
                options = priors(here, rows[start], path[len(start) :])
                mean = utilities[path] / max(visits[path], 1) * (1 if part else -1)
                tried = sum(prior for square, prior in options.items() if visits[*path, square])
                scores, untried = {}, mean - 0.2 * c_puct * tried**0.5
                bonus = c_puct * max(visits[path], 1) ** 0.5
                for square, prior in options.items():
                    count = visits[*path, square]
                    value = utilities[*path, square] / count if count else untried
                    scores[square] = value + bonus * prior / (1 + count)
                path = (*path, max(scores, key=scores.get))
            here = here.play("{}-{}/{}".format(*path[-3:]))
        mine, theirs = (
            distances(here.empty, here.amazons(side)).keys()
            for side in (here.turn, here.turn.other)
        )
        if mine & theirs or not path:
            rows[path], win, margin = evaluate(here, path)
            result = math.tanh(win / 2)
        else:
            margin = len(mine) - len(theirs)
            result = 1 if margin > 0 else -1
        utility = (result + math.tanh((margin - 0.5) / here.size)) / 2
        for length in range(len(path) + 1):
            same_side = (len(path) // 3 - (length - 1) // 3) % 2 == 0
            visits[path[:length]] += 1
            utilities[path[:length]] += utility if same_side else -utility
            results[path[:length]] += result if same_side else -result
    return visits, results
