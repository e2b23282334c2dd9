"""Functions and networks such as users write."""

import numpy as np

from plyforge.tiles import kit


@kit.feature(26)
def empties(ranks):
    return (ranks == 0).sum()


@kit.feature(4)
def top_rank(ranks):
    return ranks.max()


def corner(ranks):
    return 2.0 ** ranks[0, 0]


def past_the_edge(ranks):
    return ranks[4, 0]


def lead(position):
    return position.territory(0) - position.territory(1)


def room(position):
    return position.mobility(0).sum() - position.mobility(1).sum()


class Corner:
    """The same as `corner`, as a network. It notes its batches' sizes."""

    def __init__(self):
        self.batches = []

    def value_batch(self, afterstates):
        self.batches.append(len(afterstates))
        return 2.0 ** afterstates[:, 0, 0]


class Preferences:
    def policy_batch(self, boards):
        return np.tile([4.0, 2.0, 1.0, 3.0], (len(boards), 1))


class Central:
    """An Amazons network that wants the mover's amazons near the middle, and the other's not."""

    def value_batch(self, boards):
        size = boards.shape[1]
        gaps = np.abs(np.arange(size) - (size - 1) / 2)
        far = gaps[:, None] + 1.01 * gaps  # which tells ranks from files
        return 0.5 + (((boards == 2) * 1.0 - (boards == 1)) * far).sum(axis=(1, 2)) / 100
