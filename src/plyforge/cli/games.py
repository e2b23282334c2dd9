"""The GAME argument: which family of games it names, and which options serve that family."""

from typing import Any

import typer
from typer.core import TyperCommand

from plyforge.core.errors import InputError, quote

AMAZONS = "amazons"
GAMES = ("2048", "2584", AMAZONS)
# An option with one of these as its `rich_help_panel` belongs to that family alone.
FOR_TILES, FOR_AMAZONS = "2048 and 2584", "Amazons"

_IN_THE_ARENA = "To test Amazons agents: plyforge match amazons AGENT AGENT"
_IN_TRAINING = "To train an Amazons player: plyforge train alphazero amazons"
_INSTEAD = {
    "eval": _IN_THE_ARENA,
    "compare": _IN_THE_ARENA,
    **dict.fromkeys(
        ("solve", "endgame"), "To solve an Amazons ending: plyforge advise amazons POSITION"
    ),
    **dict.fromkeys(("td", "ga", "es", "neat"), _IN_TRAINING),
    **dict.fromkeys(
        ("match", "tournament"), "To test tile agents: plyforge compare GAME AGENT AGENT"
    ),
    **dict.fromkeys(
        ("alphazero", "evaluator", "book"), "To train a tile player: plyforge train td GAME"
    ),
}


def any_game(game: str) -> str:
    if (name := game.strip().lower()) not in GAMES:
        raise InputError(f"{quote(game)} is not a game. Choose 2048, 2584 or amazons.")
    return name


def tile_game(context: typer.Context, game: str) -> str:
    return _require_family(context, any_game(game), FOR_TILES)


def amazons_game(context: typer.Context, game: str) -> str:
    return _require_family(context, any_game(game), FOR_AMAZONS)


def _require_family(context: typer.Context, game: str, family: str) -> str:
    if _family(game) != family:
        command = context.command_path.partition(" ")[2]
        instead = _INSTEAD.get(str(context.info_name), "")
        raise InputError(f"{command} is for {family}, not {game}. {instead}".rstrip())
    return game


def _family(game: str) -> str:
    return FOR_AMAZONS if game == AMAZONS else FOR_TILES


class BothFamilies(TyperCommand):
    """A command for every game. It lists each family's options apart, and refuses the other's."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            title = f"{parameter.param_type_name.capitalize()}s"
            if family := getattr(parameter, "rich_help_panel", None):
                title += f" for {family}"
            if row := parameter.get_help_record(ctx):
                sections.setdefault(title, []).append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: Any) -> Any:
        game = ctx.params["game"]
        for parameter in self.params:
            family = getattr(parameter, "rich_help_panel", None)
            given = ctx.get_parameter_source(parameter.name).name == "COMMANDLINE"
            if given and family not in (None, _family(game)):
                raise InputError(f"{parameter.opts[0]} is for {family}, not {game}. Leave it out.")
        return super().invoke(ctx)
