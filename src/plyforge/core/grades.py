"""How players grade a move: its exact chance, as a share of the best move's."""

LEAVES = "leaves the formation"
# The steps that players know from 2048EndgameTablebase. A table cannot tell finer ones apart.
RATINGS = {
    "perfect": 1 - 1e-6,
    "excellent": 0.999,
    "nice try": 0.99,
    "not bad": 0.975,
    "mistake": 0.9,
    "blunder": 0.75,
    "terrible": 0.0,
}


def rating_of(grade: float | None) -> str:
    """A move that leaves the formation has no grade."""
    if grade is None:
        return LEAVES
    return next(word for word, least in RATINGS.items() if grade >= least)
