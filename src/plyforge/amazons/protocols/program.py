"""The options of an `exec:` agent."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass

from plyforge.amazons.formats import botzone
from plyforge.amazons.protocols import sau
from plyforge.core.checks import one_of, whole_number
from plyforge.core.errors import InputError, quote
from plyforge.core.specs import spec_name, spec_options, without_folders
from plyforge.core.units import parse_duration

EXEC = "exec"
BOTZONE, SAU = "botzone", "sau"
SIZES = {BOTZONE: botzone.SIZE, SAU: sau.SIZE}

_OPTIONS = ("protocol", "cmd", "time", "grace", "startup", "threads", "form")
_RUNS_SCRIPTS = re.compile(r"(?i)(?:^|[/\\])(?:py|python|pypy|node|java|(?:ba)?sh|wine)[\w.]*$")
_SCRIPT = re.compile(r"(?i).*\.(?:py|js|jar|sh|exe)")
_HIDDEN_COMMA = "\0"  # no command can hold this


@dataclass(frozen=True)
class Program:
    protocol: str
    command: tuple[str, ...]
    time: float | None  # for a move, in seconds
    grace: float  # added to every move
    startup: float  # added once in a game
    threads: int  # the cores that it keeps busy
    form: str | None  # Botzone's; None to find it by trial
    folder: str  # where it runs, on a cluster too

    @classmethod
    def parse(cls, spec: str) -> "Program":
        options = _options(spec)
        if not options.keys() >= {"protocol", "cmd"}:
            raise InputError("exec needs a protocol and a cmd: exec:protocol=botzone,cmd=PATH.")
        protocol = one_of("protocol", options["protocol"], SIZES)
        if protocol != BOTZONE and "form" in options:
            raise InputError("The option form is for Botzone. Leave it out.")
        form = options.get("form")
        command = _command(options["cmd"])
        # The SAU GUI starts a program in its own folder, where its book or its weights may be.
        is_as_in_gui = protocol == SAU and len(command) == 1
        return cls(
            protocol,
            command,
            folder=os.path.dirname(command[0]) if is_as_in_gui else os.getcwd(),
            time=parse_duration(options["time"]) if "time" in options else None,
            grace=_allowance(options.get("grace", "500ms")),
            startup=_allowance(options.get("startup", "5s")),
            threads=whole_number("threads", options.get("threads", 1), 1),
            form=form and one_of("form", form, (botzone.SIMPLE, botzone.JSON)),
        )


def recorded_name(name: str) -> str:
    """An agent's name for a file that may be shared: no folders, and none of a command's words
    but the program's or its script's name."""
    if spec_name(name) != EXEC:
        return without_folders(name)
    program, *arguments = _split(_options(name)["cmd"])
    scripts = (word for word in arguments if _SCRIPT.fullmatch(word) and os.path.isfile(word))
    return os.path.basename(next(scripts, program) if _RUNS_SCRIPTS.search(program) else program)


def _options(spec: str) -> dict[str, str]:
    hidden = re.sub(r"\"[^\"]*\"|'[^']*'", lambda q: q[0].replace(",", _HIDDEN_COMMA), spec)
    options = spec_options(hidden, _OPTIONS)
    return {key: value.replace(_HIDDEN_COMMA, ",") for key, value in options.items()}


def _allowance(duration: str) -> float:
    return 0.0 if re.fullmatch("0+(m?s)?", duration) else parse_duration(duration)


def _split(text: str) -> list[str]:
    """A program's path, spaces and all, or else words as a shell would split them."""
    words = [text]
    for _ in range(2):  # the whole command may itself be in quotes
        if len(words) == 1 and not os.path.exists(os.path.expanduser(words[0])):
            words = _words(words[0])
    return words or [""]


def _command(text: str) -> tuple[str, ...]:
    name, *arguments = _split(text)
    name = os.path.expanduser(name)
    path = shutil.which(os.path.join(os.curdir, name)) or shutil.which(name)
    if path is not None:
        return os.path.abspath(path), *arguments
    if os.path.isfile(name):
        raise InputError(
            f"{name} is not executable. Run chmod +x on it, or put its interpreter first, as in "
            "cmd=python bot.py."
        )
    raise InputError(
        f"There is no program {quote(name, 200)}. Check cmd, and put quotes round a path with "
        "spaces if arguments follow it."
    )


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError:
        raise InputError(f"There is no program {quote(text, 200)}, or a quote is open.") from None
