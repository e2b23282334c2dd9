"""A user's recorded games, for a trainer to learn from before it plays itself."""

from collections import Counter

from plyforge.amazons.formats.collection import Collection
from plyforge.amazons.formats.record import FORFEIT, TIME, Record
from plyforge.core.errors import InputError
from plyforge.core.notices import notify
from plyforge.core.sources import Source
from plyforge.core.textio import PathLike
from plyforge.core.verdicts import Problem


def finished_games(file: PathLike | None, size: int | None, encoding: str | None) -> list[Record]:
    """Those whose result says who stood better. The others are counted in a notice."""
    if file is None:
        return []
    source = Source.of(file, encoding)
    collection, games, skipped = Collection(source.whole(), source.encoding), [], Counter[str]()
    if collection.format is None:
        raise InputError(f"{file} holds no games of Amazons.")
    for game in collection.games(None if size is None else str(size)):
        if isinstance(game, Problem):
            skipped["illegal or damaged"] += 1
        elif game.winner is None or not game.moves or game.reason in (TIME, FORFEIT):
            skipped["unfinished"] += 1
        elif size not in (None, game.start.size):
            skipped[f"not on {size}x{size}"] += 1
        else:
            games.append(game)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items())
    if not games:
        raise InputError(f"No game of {file} can be learned from: {reasons}.")
    notify(
        f"Learning from {len(games):,} games of {file} first."
        + f" Skipped: {reasons}." * bool(skipped)
    )
    return games
