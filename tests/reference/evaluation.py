"""The evaluation's features and value, from dictionaries of distances."""

import math

import numpy as np

from plyforge.amazons.evaluation.scoring import PHASES

from reference.amazons import distances, queen_reach

FAR = math.inf
KING_STEPS = 6


def features(position):
    empty = position.empty
    sides = [position.amazons(position.turn), position.amazons(position.turn.other)]
    queen = [distances(empty, amazons) for amazons in sides]
    king = [
        {square: d for square, d in distances(empty, amazons, 1).items() if d <= KING_STEPS}
        for amazons in sides
    ]

    def leads(race, side, by, last=FAR):
        own, other = race[side], race[1 - side]
        return {s for s in own if own[s] + by <= min(other.get(s, FAR), last + 1)}

    def king_leads(side, by):
        far = leads(queen, side, by) - king[0].keys() - king[1].keys()
        return leads(king, side, by, KING_STEPS) | far

    def early(race, side):
        within = [sum(d <= level for d in race[side].values()) for level in (1, 2, 3)]
        return within + [len(leads(race, side, 1, level)) for level in (1, 2)]

    found = []
    for side, amazons in enumerate(sides):
        owned, near, theirs = leads(queen, side, 1), king_leads(side, 1), king_leads(1 - side, 1)
        each = [(0, 0, 0)] * (4 - len(amazons))
        for amazon in amazons:
            sees, touches = set(queen_reach(empty, amazon)), queen_reach(empty, amazon, 1)
            each.append((len(sees & queen[1 - side].keys()), len(touches), len(sees & theirs)))
        found += [*early(queen, side), len(owned), len(leads(queen, side, 2))]
        found += [*early(king, side), len(near), len(king_leads(side, 2))]
        found += [len(queen[side].keys() - queen[1 - side].keys())]
        found += [len(owned & near), len(owned & theirs), sum(counts[0] == 0 for counts in each)]
        found += [math.sqrt(count) for counts in sorted(each) for count in counts]
    contested = queen[0].keys() & queen[1].keys()
    ties = sum(queen[0][square] == queen[1][square] for square in contested)
    return [*found, len(contested), ties, len(queen[0] | queen[1]) % 2, 1]


def value(weights, features, terms):
    hidden = np.maximum(weights.first @ features, 0)
    last = np.append(terms, np.maximum(weights.second @ np.append(hidden, 1), 0))
    total = np.interp(features[-4], PHASES, weights.phases @ last)
    return total / math.hypot(1, total)
