"""The evaluation's features and value, from dictionaries of distances."""

import math
from collections import Counter

import numpy as np

from plyforge.amazons.evaluation.scoring import PHASES

from reference.amazons import distances, queen_reach

FAR = math.inf
KING_STEPS = 6


class Races:
    """Each side's queen and king distances, the mover's first."""

    def __init__(self, position):
        self.sides = [position.amazons(position.turn), position.amazons(position.turn.other)]
        self.queen = [distances(position.empty, amazons) for amazons in self.sides]
        self.king = [
            {s: d for s, d in distances(position.empty, amazons, 1).items() if d <= KING_STEPS}
            for amazons in self.sides
        ]

    def king_leads(self, side, by):
        far = leads(self.queen, side, by) - self.king[0].keys() - self.king[1].keys()
        return leads(self.king, side, by, KING_STEPS) | far


def leads(race, side, by, last=FAR):
    own, other = race[side], race[1 - side]
    return {s for s in own if own[s] + by <= min(other.get(s, FAR), last + 1)}


def features(position):
    empty, races = position.empty, Races(position)
    sides, queen, king, king_leads = races.sides, races.queen, races.king, races.king_leads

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


def surroundings(position):
    """The further features of the board; and each amazon's features and patterns, by square."""
    empty, races, last = position.empty, Races(position), position.size - 1

    def within(amazon, moves, *step):
        return {s for s, d in distances(empty, [amazon], *step).items() if d <= moves}

    def covered(side, *reach):
        counts = Counter(s for amazon in races.sides[side] for s in within(amazon, *reach))
        return set(counts), {square for square in counts if counts[square] == 1}

    def nearness(amazon, side):
        others = (other for other in races.sides[side] if other != amazon)
        return 3 / min([7, *(max(abs(amazon[0] - x), abs(amazon[1] - y)) for x, y in others)])

    degree = {square: len(queen_reach(empty, square, 1)) for square in empty}
    board, amazons = [], {}
    for side, other in ((0, 1), (1, 0)):
        owned, near = leads(races.queen, side, 1), races.king_leads(side, 1)
        seen, roomy = covered(other, 1)[0], covered(other, 3, 1)[0]
        frontier = seen.union(*(queen_reach(empty, square, 1) for square in seen))
        parts = [
            {square for square in owned if {0, last} & {*square}},
            *({square for square in owned if degree[square] <= most} for most in (1, 3)),
            owned & frontier,
            owned & roomy,
            covered(side, 1)[1] & seen,
            leads(races.queen, side, 2) & races.king_leads(side, 2),
        ]
        board += map(len, parts)
        for amazon in races.sides[side]:
            sees, room, reach = within(amazon, 1), within(amazon, 3, 1), within(amazon, 2)
            parts = [within(amazon, 2, 1), sees, sees & races.queen[other].keys(), sees & seen]
            parts += [sees & races.king_leads(other, 1), sees & covered(side, 1)[1]]
            parts += [within(amazon, 1, 1) & seen, room & near, room & covered(side, 3, 1)[1]]
            parts += [room & roomy, reach, reach & covered(side, 2)[1]]
            parts += [reach & leads(races.queen, other, 1)]
            x, y = amazon
            ring = [(x + dx, y + dy) in empty for dy in (1, 0, -1) for dx in (-1, 0, 1)]
            amazons[amazon] = (
                [
                    *map(math.sqrt, map(len, parts)),
                    nearness(amazon, side),
                    nearness(amazon, other),
                    0,
                ],
                [
                    5 * min(x, last - x) + min(y, last - y),
                    sum(bit << at for at, bit in enumerate(ring)),
                ],
            )
    return [*board, len(empty), 0], amazons
