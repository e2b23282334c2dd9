"""Showing the advice for a tile game."""

from plyforge.cli.advise.terms import say_terms
from plyforge.cli.output import say, say_json, say_table
from plyforge.tiles import Advice, Board


def report_slides(board: Board, advice: Advice, as_json: bool, has_tables: bool) -> None:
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
        best, read = (
            moves[0]["move"] if moves else None,
            {"size": board.game.size, "board": board.rows},
        )
        facts = {key: value for key, value in vars(advice).items() if value or key != "weights"}
        say_json({"best": best, **read, **facts, "moves": moves})
        return
    usual = board.game.size == "4x4"
    say(f"{board}\n" if usual else f"A {board.game.size} board:\n{board}\n")
    if not advice.moves:
        say("Game over: no slide changes this board.")
        return
    say(f"Best move: {advice.best}" + (f" (depth {advice.depth})\n" if advice.depth else "\n"))
    _say_moves(advice)
    if has_tables and not advice.formation:
        say("No table has a chance for this position: it is outside them, or lost within them.")
    if advice.moves[0].terms is not None:
        _say_terms(advice)


def _say_moves(advice: Advice) -> None:
    rows = []
    for entry in advice.moves:
        value = "" if entry.value is None else f"{entry.value:,.1f}"
        row = [entry.move, value, f"{entry.reward:,}"]
        if advice.chance_source == "table":
            row.append("leaves" if entry.chance is None else f"{entry.chance:.4%}")
        elif entry.chance is not None:
            row.append(f"{entry.chance:.1%}")
        row += ["{:.1%} to {:.1%}".format(*entry.chance_ci95)] if entry.chance_ci95 else []
        rows.append(row)
    headings = ["Move", "Value", "Reward", f"Reaches {advice.chance_tile}", "95% interval"]
    say_table(headings[: len(rows[0])], rows)
    if advice.already_reached:
        say(f"\nThe board has already reached {advice.chance_tile}. Give --reach a larger tile.")
    elif advice.playout_agent:
        say(f"\nThe chances are from games played out by {advice.playout_agent}.")
    elif advice.formation:
        say(f"\nThe chances are exact, from the table of {advice.formation}, and rank the moves.")
        say("A move that leaves the formation has none.")
    elif advice.chance_source:
        say("\nThe chances are the network's estimates, if it plays on with no search.")


def _say_terms(advice: Advice) -> None:
    names, columns = zip(*((str(e.move), e.terms or {}) for e in advice.moves), strict=True)
    say_terms(names, columns, advice.weights, ",.0f")
