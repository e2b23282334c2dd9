"""Showing the advice for a tile game."""

from plyforge.cli.output import say, say_json, say_table
from plyforge.tiles import Advice, Board


def report_slides(board: Board, advice: Advice, reach: int | None, as_json: bool) -> None:
    if as_json:
        moves = [
            {
                key: value
                for key, value in vars(entry).items()
                if value is not None or key == "value"
            }
            | {"move": str(entry.move), "after": entry.after.rows}
            for entry in advice.moves
        ]
        say_json(
            {"best": moves[0]["move"] if moves else None, "moves": moves, "depth": advice.depth}
        )
        return
    say(f"{board}\n")
    if not advice.moves:
        say("Game over: no slide changes this board.")
        return
    say(f"Best move: {advice.best}" + (f" (depth {advice.depth})\n" if advice.depth else "\n"))
    _say_moves(advice, reach)
    if advice.moves[0].terms is not None:
        _say_terms(advice)


def _say_moves(advice: Advice, reach: int | None) -> None:
    rows = []
    for entry in advice.moves:
        row = [
            entry.move,
            "" if entry.value is None else f"{entry.value:,.1f}",
            f"{entry.reward:,}",
        ]
        if entry.chance_ci95:
            row += [f"{entry.chance:.1%}", "{:.1%} to {:.1%}".format(*entry.chance_ci95)]
        rows.append(row)
    chances = [] if reach is None else [f"Reaches {reach}", "95% interval"]
    say_table(["Move", "Value", "Reward", *chances], rows)


def _say_terms(advice: Advice) -> None:
    columns = [entry.terms or {} for entry in advice.moves]
    sizes = [sum(map(abs, terms.values())) or 1 for terms in columns]
    rows = [
        [name]
        + [
            f"{t[name]:,.0f} {abs(t[name]) / size:4.0%}"
            for t, size in zip(columns, sizes, strict=True)
        ]
        for name in columns[0]
    ]
    rows.append(["total", *(f"{sum(terms.values()):,.0f} 100%" for terms in columns)])
    say("\nThe heuristic's terms for the board after each move, with their shares:\n")
    say_table(["Term", *(str(entry.move) for entry in advice.moves)], rows)
