"""What each typed line does."""

import re

from plyforge.amazons import Square, advise
from plyforge.cli.advise.amazons import report_advice
from plyforge.cli.amazons_board import Marks
from plyforge.cli.output import say, say_drawing, say_table
from plyforge.cli.play.amazons.screen import picture
from plyforge.cli.play.amazons.session import Session
from plyforge.core.errors import InputError, quote

_HELP = (
    ("d1-d7/g7", "move an amazon and shoot; d1 d7 g7 and d1d7(g7) do too"),
    ("d1, d1-d7", "show where that amazon can go, or then shoot"),
    ("hint [AGENT]", "rank the moves, by best or another agent"),
    ("undo", "go back to your previous turn"),
    ("territory", "show or hide who gets to each square first"),
    ("go", "let the agent make this move for you"),
    ("watch", "let the agent finish the game"),
    ("resign, quit", "give up; or stop, and see how to go on later"),
)
_SHORT = {"h": "hint", "u": "undo", "t": "territory", "q": "quit", "exit": "quit", "?": "help"}
_PART_OF_A_MOVE = re.compile(r"([a-z]\d+)[\s,-]*([a-z]\d+)?[\s,/-]*")


def run_command(session: Session, line: str) -> bool:
    """Carry out a line, and say whether the board needs drawing again."""
    word, *rest = line.split(maxsplit=1)
    match [_SHORT.get(word.lower(), word.lower()), *rest]:
        case ["hint", *agent]:
            _hint(session, agent[0] if agent else "best")
            return False
        case ["help"]:
            say_table(("", ""), _HELP, left=2)
            return False
        case ["undo"]:
            session.undo()
        case ["territory"]:
            session.shows_territory = not session.shows_territory
        case ["go"]:
            session.let_agent_move()
            say_last_move(session)
        case ["watch"]:
            session.yours = frozenset()
        case ["resign"]:
            session.resigned = True
        case ["quit"]:
            session.quit = True
        case _:
            return _move(session, line)
    return True


def say_last_move(session: Session) -> None:
    position = session.position
    say(f"{len(position.moves)}. {position.turn.other.title()} plays {session.last_move}")


def _hint(session: Session, agent: str) -> None:
    advice = advise(session.position, agent, count=3, seed=session.seed, threads=session.threads)
    say()
    report_advice(session.position, advice)
    say()


def _move(session: Session, text: str) -> bool:
    if part := _PART_OF_A_MOVE.fullmatch(text.lower()):
        _show_choices(session, *map(Square.parse, filter(None, part.groups())))
        return False
    if not re.search(r"\d", text):
        raise InputError(f"{quote(text)} is neither a move nor a command. Type help for both.")
    session.position = session.position.play(text)
    return True


def _show_choices(session: Session, amazon: Square, landing: Square | None = None) -> None:
    position = session.position
    if landing is None:
        squares = position.landings(amazon)
        key = f"({amazon}) can go to each [ ]" if squares else f"({amazon}) cannot move"
        marks = Marks({amazon: "()"} | dict.fromkeys(squares, "[]"), key)
    else:
        squares = position.arrow_targets(amazon, landing)
        key = f"[{landing}] can shoot at each < >"
        marks = Marks({landing: "[]"} | dict.fromkeys(squares, "<>"), key)
    say_drawing(picture(session, marks))
    if squares:
        say("To play, type the whole move: the amazon, its landing and the arrow.")
