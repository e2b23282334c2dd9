"""`train td`: TD learning on the shared run loop."""

import dataclasses
import functools
from typing import Any

from plyforge.core import runs, training
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.errors import InputError, ResourceError
from plyforge.core.flags import as_flag
from plyforge.core.known import Functions, remember, require_same
from plyforge.core.memory import require_memory
from plyforge.core.notices import notify
from plyforge.core.progress import ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.specs import names_code
from plyforge.core.textio import PathLike
from plyforge.core.threads import thread_count
from plyforge.core.units import format_bytes
from plyforge.settings.td import OPTIONS, USUAL_ALPHA, Settings
from plyforge.tiles.formats.metadata import game_flags, run_game
from plyforge.tiles.ntuple.features import given_features
from plyforge.tiles.ntuple.layout import MAX_WEIGHTS
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.patterns import refuse_cell_numbers
from plyforge.tiles.ntuple.presets import choose_settings, score_option
from plyforge.tiles.ntuple.settings import table_layout, table_memory
from plyforge.tiles.ntuple.update import trust_weights
from plyforge.tiles.rules import Game, GameLike, as_game
from plyforge.tiles.training.initial import initial_alpha, initial_network, take_weights
from plyforge.tiles.training.td_trainer import TDTrainer, touched_table


@OPTIONS.keywords
@takes_progress
def train_td(
    game: GameLike,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    preset: str | None = None,
    threads: int | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressOption = ignore_progress,
    **options: Any,
) -> TrainingResult:
    """Train an n-tuple network by self-play, and save it at `out` (by default, in `runs/`).

    The budget is `time` (seconds, or text such as "10m") or `games`; by default, a minute. Options
    left at None are chosen for the budget and the machine; docs/td-learning.md explains each.
    With `resume`, the run at `out` goes on, for that much more or else to the end of its budget.
    Ctrl-C saves the run, then raises `TrainingInterrupted`.
    """
    given, budget = OPTIONS.checked(options), runs.Budget.parse(time, games)
    threads = thread_count(threads)
    run = runs.open_run(
        OPTIONS, Network.kind, f"td-{as_game(game).name}", out, budget, resume, force
    )
    game, old_method = run_game(game, run), run.settings.get("method")
    if resume and given.get("method", old_method) != old_method:
        # One method's rate would wreck the weights under the other.
        given.setdefault("alpha", USUAL_ALPHA[given["method"]])
    if resume and "against" not in given and names_code(against := run.settings["against"]):
        raise InputError(
            f"Give {as_flag('against', against)} again. Plyforge does not import code that only a "
            "file names."
        )
    if not resume:
        refuse_cell_numbers(given.get("patterns"), game)
    if not resume and "init" in given and str(preset).lower() not in ("none", "auto"):
        raise InputError(
            f"--preset {preset} does not go with --init {given['init']}.",
            "The model brings its own tables, so leave one out.",
        )
    remember(options.get("features"))  # for the model of `resume` or `init`
    start = None if resume or "init" not in given else initial_network(game, options["init"], given)
    had_pools = run.settings.get("practice") == "phases"
    choose = functools.partial(choose_settings, game, budget=run.budget, threads=threads)
    if start is not None and "alpha" not in given:
        given["alpha"] = initial_alpha(start, run.budget, choose(preset, given).alpha)
    settings = runs.settle(run, OPTIONS, given, game_flags(game), choose, preset, threads)
    if start is not None:
        runs.note_origin(run, start.metadata)
    if not resume and (name := score_option(given)) and "value" not in given:
        notify(f"--{name} is for a network of scores, so this run has --value score.")
    _check_memory(game, settings)
    if run.resumed is None:
        network = _new_network(game, settings, start, options.get("features"))
    else:
        network = Network.read(run.files.model, run.resumed)
        network.game = game
    require_same(network.features, options.get("features"))
    del start  # its weights have been copied
    trainer = TDTrainer(network, settings, run, threads)
    if resume:
        has_pools = had_pools and settings.practice == "phases"
        trainer.restore(run, old_method == settings.method == "tc", has_pools)
    elif "init" in given:
        trust_weights(network.weights, network.layout.reads, trainer.coherence)
    return training.train(trainer, run, progress)


def _check_memory(game: Game, settings: Settings) -> None:
    fix = "Choose smaller patterns, or fold them into less with --table-size 256MiB."
    size = table_memory(game, settings)
    require_memory(size, "These tables", fix)
    if table_layout(game, settings).size > MAX_WEIGHTS:
        raise ResourceError(f"These tables would need {format_bytes(size)}, past the limit. {fix}")
    notify(f"The tables will take {format_bytes(size)} of memory, and as much on disk.")


def _new_network(game: Game, settings: Settings, start: Network | None, own: Functions) -> Network:
    # Optimistic initialisation (Guei et al., 2022) as a bias, which equals raising every weight.
    features = (start and start.features) or given_features(game, own)
    layout = dataclasses.replace(
        table_layout(game, settings),
        is_symmetric=start is None or start.layout.is_symmetric,
        own_sizes=tuple(each.size for each in features),
    )
    if features:
        size = layout.size * (len(settings.stages) + 1) * (12 if settings.method == "tc" else 4)
        require_memory(size, "These tables", "Give the features fewer weights.")
    weights = touched_table((len(settings.stages) + 1, layout.size))
    traits = settings.relative_from or 0, settings.discount or 0.0, features
    network = Network(game, layout, weights, settings.optimism, settings.stages, *traits)
    if start is not None:
        take_weights(start, network)
    return network
