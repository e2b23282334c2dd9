"""The table of `--explain`."""

from collections.abc import Mapping, Sequence

from plyforge.cli.output import say, say_table

Terms = Mapping[str, float]


def say_terms(
    moves: Sequence[str], columns: Sequence[Terms], weights: Terms | None, form: str
) -> None:
    """A column for each move. `form` is the format of a term's value."""
    sizes = [sum(map(abs, terms.values())) or 1 for terms in columns]
    rows = [
        [name]
        + [
            f"{terms[name]:{form}} {abs(terms[name]) / size:4.0%}"
            for terms, size in zip(columns, sizes, strict=True)
        ]
        for name in columns[0]
        if not weights or weights.get(name, 1)
    ]
    rows.append(["total", *(f"{sum(terms.values()):{form}} 100%" for terms in columns)])
    for row in rows if weights else ():
        row.insert(1, f"{weights[row[0]]:.5g}" if weights and row[0] in weights else "")
    say("\nThe agent's terms for the board after each move, with their shares:\n")
    say_table(["Term", *["Weight"] * bool(weights), *moves], rows)
    if weights and (others := [name for name in weights if name not in columns[0]]):
        say(f"\nIts other weights: {', '.join(f'{name}={weights[name]:.5g}' for name in others)}")
