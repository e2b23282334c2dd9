"""Ask the bundled player for advice, then measure a search against perfect play."""

from plyforge import tiles

board = tiles.Board.parse("2048", "2 4 8 16/0 2 32 64/0 0 4 256/0 0 2 1024")
for entry in tiles.advise(board, reach=4096, games=100, seed=1).moves:
    print(f"{entry.move:<6}{entry.value:10,.0f}   makes 4096 in {entry.chance:.0%} of playouts")

small = tiles.Game("2048", size="2x3")
print(f"Perfect play of {small} scores {tiles.solve(small).value:,.1f}")
for spawner in ("random", "evil"):
    result = tiles.evaluate(small, "expectimax:depth=3", games=200, against=spawner, seed=1)
    print(f"Expectimax scores {result.mean_score:,.1f} against {spawner} spawns")
