"""TD learning with dictionaries for tables. It rounds as the kernel does, to break ties alike."""

from collections import defaultdict

import numpy as np

from plyforge.tiles.ntuple.settings import horizon, table_layout

from reference import tiles

f32 = np.float32


def images(game):
    grid = np.arange(game.cells).reshape(game.rows, game.columns)
    grids = [grid, grid[:, ::-1], grid[::-1], grid[::-1, ::-1]]
    if game.rows == game.columns:
        grids += [flipped for g in [grid.T] for flipped in (g, g[:, ::-1], g[::-1], g[::-1, ::-1])]
    return [image.ravel().tolist() for image in grids]


def relative_codes(ranks, first, span):
    """Walk up the large ranks. A gap is at most a chain's step, and one more for the first."""
    codes, below, code = {}, first - 1, first - 1
    for rank in sorted({rank for rank in ranks if rank >= first}):
        codes[rank] = code = code + min(rank - below, span + 1 + (not codes))
        below = rank
    return [codes.get(rank, rank) for rank in ranks]


def outlook_key(ranks, first, bits):
    keys = [(rank - first + 1) * 0x9E3779B1 % 2**32 for rank in ranks if rank >= first]
    keys = [(key ^ key >> 15) * 0x85EBCA6B % 2**32 for key in keys]
    return sum(key ^ key >> 13 for key in keys) * 0x9E3779B1 % 2**32 >> 32 - bits


class Learner:
    def __init__(self, game, patterns, settings):
        self.game, self.settings = game, settings
        self.features = [
            (number, [image[cell] for cell in pattern])
            for number, pattern in enumerate(patterns)
            for image in images(game)
        ]
        self.has_outlook = (settings.codes, settings.value) == ("relative", "survival")
        self.outlook_bits = table_layout(game, settings).outlook_bits
        self.weights = [{} for _ in range(len(settings.stages) + 1)]
        self.net, self.gross = defaultdict(f32), defaultdict(f32)
        self.seen = []

    def keys(self, board):
        faces = [0, *tiles.FACES[self.game.name]]
        ranks, outlook = [faces.index(face) for face in board], []
        if self.settings.relative_from:
            span = {"2048": 0, "2584": 1}[self.game.name]
            first = faces.index(self.settings.relative_from)
            outlook = [outlook_key(ranks, first, self.outlook_bits)] * self.has_outlook
            ranks = relative_codes(ranks, first, span)
        ranks = [min(rank, self.settings.ranks - 1) for rank in ranks]
        keys = [(number, *(ranks[cell] for cell in cells)) for number, cells in self.features]
        return keys + outlook

    def stage(self, board):
        return sum(max(board) >= tile for tile in self.settings.stages)

    def weight(self, stage, key):
        for table in reversed(self.weights[: stage + 1]):
            if table.get(key, 0) != 0:
                return table[key]
        return f32(0)

    def value(self, board):
        stage = self.stage(board)
        weights = [self.weight(stage, key) for key in self.keys(board)]
        if stage:
            return self.settings.optimism + float(sum(weights, f32(0)))
        factor = max(1 + float(weights.pop()) * (1 / 5000), 0.1) if self.has_outlook else 1
        a, b, c, d = (sum(weights[start::4], f32(0)) for start in range(4))
        return (self.settings.optimism + float((a + b) + (c + d))) * factor

    def update(self, board, goal):
        error, stage = goal - self.value(board), self.stage(board)
        features = self.features + ["outlook"] * self.has_outlook
        for feature, key in zip(features, self.keys(board), strict=True):
            share = f32(1 / (len(features) * features.count(feature)))
            change = f32(self.settings.alpha * error) * share
            if self.settings.method == "tc":
                net, gross, tiny = self.net[stage, key], self.gross[stage, key], f32(1e-20)
                change = change * (abs(net) + tiny) / (gross + tiny)
                self.net[stage, key] += f32(error)
                self.gross[stage, key] += abs(f32(error))
            self.weights[stage][key] = self.weight(stage, key) + change

    def worth(self, reward, value):
        return 1 + self.settings.discount * value if self.settings.discount else reward + value

    def go_back(self, waiting, outcomes):
        target, decay = outcomes[-1][1], self.settings.lambda_
        while waiting:
            self.update(after := waiting.pop(), target)
            outcomes.pop()
            if outcomes:
                target = self.worth(
                    outcomes[-1][0], (1 - decay) * self.value(after) + decay * target
                )

    def lambda_return(self, outcomes):
        (reward, target), *later = outcomes
        if not later:
            return target
        decay = self.settings.lambda_
        return (1 - decay) * target + decay * self.worth(reward, self.lambda_return(later))

    def train(self, seed, games):
        bookmark, moves, backward = None, 0, self.settings.updates == "backward"
        for number in range(games):
            stream = tiles.Stream(seed, -1 - number)
            restart = moves >= 16 and stream.fraction() <= self.settings.restarts
            board = bookmark if restart else tiles.deal(self.game, stream)
            waiting, outcomes, moves, next_bookmark = [], [], 0, 0
            while options := tiles.afterstates(self.game, board):
                after, reward = max(
                    options.values(), key=lambda o: self.worth(o[1], self.value(o[0]))
                )
                if waiting:
                    outcomes.append((reward, self.worth(reward, self.value(after))))
                if len(waiting) == horizon(self.settings) and backward:
                    self.go_back(waiting, outcomes)
                elif len(waiting) == horizon(self.settings):
                    self.update(waiting.pop(0), self.lambda_return(outcomes))
                    outcomes.pop(0)
                waiting.append(after)
                self.seen.append(after)
                if self.settings.restarts and moves == next_bookmark:
                    bookmark, next_bookmark = board, int((moves + 1) / stream.fraction())
                board, moves = tiles.spawn(self.game, after, stream), moves + 1
            outcomes.append((0, 0.0))
            if backward:
                self.go_back(waiting, outcomes)
            for step, after in enumerate(waiting):
                self.update(after, self.lambda_return(outcomes[step:]))
