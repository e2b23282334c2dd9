"""Teach a small network to imitate `best`; then it plays and searches. It needs PyTorch."""

import numpy as np
import torch
from torch import nn

from plyforge import records, tiles

EPOCHS, BATCH = 2, 256
# Every row, column and 2x2 square, as its cells.
GRID = np.arange(16).reshape(4, 4)
WINDOWS = [*GRID, *GRID.T, *(GRID[r : r + 2, c : c + 2].ravel() for r, c in np.ndindex(3, 3))]


class Imitator(nn.Module):
    """It values afterstates, and learns to put the one that `best` chooses first."""

    def __init__(self):
        super().__init__()
        self.windows = torch.tensor(np.array(WINDOWS))
        self.tiles = nn.Embedding(18, 8)
        self.local = nn.Sequential(nn.Linear(32, 32), nn.ReLU())
        self.head = nn.Sequential(nn.Linear(32 * len(WINDOWS), 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, ranks):
        cells = self.tiles(ranks.flatten(-2))
        return self.head(self.local(cells[..., self.windows, :].flatten(-2)).flatten(-2))[..., 0]

    @torch.no_grad()
    def value_batch(self, afterstates):
        """This one method makes it an agent. The factor puts it far above any reward."""
        return 1e5 * self(torch.from_numpy(afterstates))


torch.manual_seed(1)
tiles.evaluate("2048", "best:depth=1", games=40, until=2048, seed=1, save="best.jsonl", force=True)
data = records.to_arrays("best.jsonl", agent="best:depth=1", symmetries=True)
print(f"{len(data):,} positions")

network = Imitator()
optimiser = torch.optim.Adam(network.parameters(), 0.003)
afterstates, legal, moves, values = map(
    torch.from_numpy, (data.afterstates, data.legal, data.moves, data.values)
)
# A soft target: moves that `best` values nearly alike share it.
targets = (values / 300).nan_to_num(-torch.inf).softmax(1)
for epoch in range(EPOCHS):
    agreed = 0
    for rows in torch.randperm(len(data)).split(BATCH):
        logits = network(afterstates[rows].long()).masked_fill(~legal[rows], -1e9)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, targets[rows]).backward()
        optimiser.step()
        agreed += (logits.argmax(1) == moves[rows]).sum().item()
    print(f"Epoch {epoch + 1}: it agrees on {agreed / len(data):.0%} of the moves")

for result in tiles.compare("2048", ["greedy", network], games=500, seed=2):
    print(f"{result.agent:<10}{result.mean_score:8,.0f}{result.moves_per_second:12,.0f} moves/s")
board = tiles.Board.parse("2048", "2 4 8 16/0 2 32 64/0 0 4 256/0 0 2 1024")
for agent in (network, tiles.Expectimax("2048", depth=2, model=network)):
    print({str(entry.move): round(entry.value) for entry in tiles.advise(board, agent).moves})
