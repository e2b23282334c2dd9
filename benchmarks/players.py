"""The bundled players' scores. Name the rows to run, or none for all."""

from programs import DEPTH_1, TEST_SEED, chosen_rows, describe, plyforge

# The game, the agent, how many games, the tile to report, and further options.
ROWS = {
    "2048-depth-3": (2048, "best:depth=3", 300, 32768, ()),
    "2048-5ms": (2048, "best:time=5ms", 300, 32768, ()),
    "2584-depth-2": (2584, "best:depth=2", 300, 121393, ()),
    "2048-evil": (2048, DEPTH_1, 200, 2048, ("--against", "evil")),
    "2584-evil": (2584, DEPTH_1, 200, 2584, ("--against", "evil")),
    "minimax": (2048, "minimax:time=10ms", 30, 2048, ("--until", 2048)),
    "expectimax": (2048, "expectimax:time=10ms", 16, 8192, ("--until", 8192)),
}

if __name__ == "__main__":
    for name in chosen_rows(ROWS):
        game, agent, games, tile, options = ROWS[name]
        result = plyforge("eval", game, agent, "--games", games, "--seed", TEST_SEED, *options)
        speed = f"{result['moves_per_second']:,.0f} moves/s"
        print(f"{name}: {describe(result, tile)}; {speed}", flush=True)
