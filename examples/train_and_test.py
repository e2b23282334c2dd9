"""Train a 2584 player for three seconds, test it, ask it for a move, and draw its curve."""

import plyforge
from plyforge import tiles

run = tiles.train_td("2584", time="3s")
print(f"{run.model}: {run.games:,} games at {run.moves_per_second:,.0f} moves/s")

result = tiles.evaluate("2584", run.model, games=200, seed=1)
print(f"Mean score {result.mean_score:,.0f}; reaches 2584 in {result.reach[2584]:.0%} of games")

board = tiles.Board.parse("2584", "1 2 0 0/3 8 0 0/21 0 0 0/55 1 0 0")
print(board)
for entry in tiles.advise(board, run.model).moves:
    print(f"{entry.move:<6}{entry.value:10,.0f}")

print("Curve:", plyforge.plot_runs(run.model, run.model.with_suffix(".png")))
