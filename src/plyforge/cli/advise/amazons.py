"""Showing the advice for an Amazons position."""

from collections.abc import Callable
from typing import Any

from plyforge.amazons import Advice, MoveAdvice, Position, Side, territory
from plyforge.cli.advise.terms import say_terms
from plyforge.cli.amazons_board import draw, move_marks, territory_notes
from plyforge.cli.output import say, say_drawing, say_json, say_table

_PARTS = ("amazon", "landing", "arrow")
_LONGEST_LINE = 6  # moves of the main line that fit in 80 columns
_MOST_EXPLAINED = 3  # likewise


def report_advice(position: Position, advice: Advice, as_json: bool = False) -> None:
    if as_json:
        say_json(_as_json(position, advice))
        return
    mapped, best = territory(position), advice.best
    say_drawing(draw(position, mapped, move_marks(best)))
    say("\n".join(["", position.fen, *territory_notes(mapped), ""]))
    mover = position.turn
    if not advice.moves:
        say(f"Game over: {mover.title()} has no move, so {mover.other.title()} wins.")
        return
    first = advice.moves[0]
    say(f"Best move for {mover.title()}: {best}")
    if first.proven:
        winner = mover if first.value else mover.other
        say(f"Proven: {winner.title()} wins{_by(first)}.")
    if len(first.line) > 1:
        more = " ..." * (len(first.line) > _LONGEST_LINE)
        say(f"Main line: {' '.join(map(str, first.line[:_LONGEST_LINE]))}{more}")
    if len(advice.moves) > 1 or first.value is not None:
        say()
        _say_moves(advice)
    if first.terms:
        names, columns = zip(
            *((str(e.move), e.terms or {}) for e in advice.moves[:_MOST_EXPLAINED]), strict=True
        )
        say_terms(names, columns, advice.weights, ",.3f")
    if advice.nodes:
        say(f"\nEvaluated {advice.nodes:,} positions in {advice.seconds:,.2f}s.")


def _by(entry: MoveAdvice) -> str:
    """The moves that the winner has to spare when the loser runs out."""
    if entry.margin is None:
        return ""
    spare = abs(entry.margin)
    return f" by {spare} move{'s' * (spare != 1)}" if spare else " by having the last move"


def _chance(entry: MoveAdvice) -> str:
    if entry.value is None:
        return ""
    # Show 0% or 100% only for a proven result.
    return f"{entry.value:.0%}" if entry.proven else f"{min(max(entry.value, 0.001), 0.999):.1%}"


def _proof(entry: MoveAdvice) -> str:
    margin = "" if entry.margin is None else f" by {abs(entry.margin) or 'the last move'}"
    return f"{'win' if entry.value else 'loss'}{margin}" if entry.proven else ""


def _probability(part: int) -> Callable[[MoveAdvice], str]:
    return lambda entry: f"{entry.probabilities[part]:.1%}" if entry.probabilities else ""


def _say_moves(advice: Advice) -> None:
    columns: dict[str, Callable[[MoveAdvice], str]] = {
        "Move": lambda entry: str(entry.move),
        "Reply": lambda entry: " ".join(map(str, entry.line[1:2])),
        "Win": _chance,
        "Proven": _proof,
        "Visits": lambda entry: f"{entry.visits:,}" if entry.visits else "",
        **{name.title(): _probability(part) for part, name in enumerate(_PARTS)},
    }
    used = {title: cell for title, cell in columns.items() if any(map(cell, advice.moves))}
    rows = ([cell(entry) for cell in used.values()] for entry in advice.moves)
    say_table(list(used), rows, left=1 + ("Reply" in used))


def _as_json(position: Position, advice: Advice) -> dict[str, Any]:
    mapped = territory(position)
    return {
        "best": advice.best and str(advice.best),
        "moves": [
            {
                "move": str(entry.move),
                "value": entry.value,
                "line": list(map(str, entry.line)),
                "proven": entry.proven,
                "margin": entry.margin,
                "visits": entry.visits,
                "probabilities": entry.probabilities
                and dict(zip(_PARTS, entry.probabilities, strict=True)),
                **({"terms": entry.terms} if entry.terms else {}),
            }
            for entry in advice.moves
        ],
        "fen": position.fen,
        "turn": position.turn,
        "winner": position.winner,
        "territory": {
            **{side: len(mapped.owned(side)) for side in Side},
            "ties": len(mapped.ties),
            "unreachable": len(mapped.unreachable),
            "sealed": mapped.is_sealed,
        },
        "nodes": advice.nodes,
        "seconds": advice.seconds,
        **({"weights": advice.weights} if advice.weights else {}),
    }
