"""Train AlphaZero on a network of your own, play it, and read its examples. It needs PyTorch."""

from torch import nn

from plyforge import amazons


class Trunk(nn.Sequential):
    """From planes [batch, 32, size, size] to features [batch, any, size, size]."""

    def __init__(self):
        super().__init__(
            nn.Conv2d(32, 24, 3, padding=1), nn.GELU(), nn.Conv2d(24, 24, 1), nn.GELU()
        )


run = amazons.train_alphazero(5, network=Trunk(), games=48, sims=8, seed=1, threads=1)
print(f"{run.model}: {run.games} games in {run.seconds:.1f} s")

agent = f"zero:model={run.model},network=__main__:Trunk,sims=16"
result = amazons.match(agent, "random", games=10, seed=1, threads=1)
print(f"It wins {result.score:.0%} against random")

examples = amazons.read_examples(run.model)
print(f"{len(examples)} examples: planes {examples.planes.shape}, moves {examples.moves.shape}")
