"""`train alphazero`: its options, and its trainer on the shared run loop."""

import dataclasses
import functools
from pathlib import Path
from typing import Any, cast

from plyforge.amazons.agents.names import make_agent
from plyforge.amazons.moves import LARGEST_SIZE, board_size
from plyforge.amazons.players import BuiltInAgent
from plyforge.amazons.training.recorded import finished_games
from plyforge.amazons.zero.models import (
    BUNDLED_SIZES,
    KIND,
    ZeroModel,
    bundled_path,
    load_zero_model,
    stored_model,
    users_trunk,
)
from plyforge.amazons.zero.presets import PRESETS, choose_settings
from plyforge.core import runs, training
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.errors import InputError
from plyforge.core.extras import require_extra
from plyforge.core.modelfile import read_metadata
from plyforge.core.notices import notify
from plyforge.core.pools.opening import open_pool
from plyforge.core.progress import ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.textio import PathLike
from plyforge.settings.alphazero import OPTIONS

_USUAL_BOOTSTRAP_SHARE = 0.5


@OPTIONS.keywords
@takes_progress
def train_alphazero(
    size: int | str | None = None,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    preset: str | None = None,
    bootstrap: bool = False,
    records: PathLike | None = None,
    encoding: str | None = None,
    device: str = "auto",
    threads: int | None = None,
    ray: str | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressOption = ignore_progress,
    **options: Any,
) -> TrainingResult:
    """Train a network by self-play, and save it at `out` (by default, in `runs/`).

    The budget is `time` (seconds, or text such as "10m") or `games`; by default, a minute.
    `network` is a `torch.nn.Module` of your own for the trunk; docs/alphazero.md explains it and
    the other options. `init` names a network to start from, and `records` a file of games to
    learn from first. With `resume`, the run at `out` goes on, for that much more or else to the
    end of its budget. Ctrl-C saves the run, then raises `TrainingInterrupted`. With `ray`, a
    cluster's address or "local", the games are played there, and the network is trained here.
    """
    given, budget = OPTIONS.checked(options), runs.Budget.parse(time, games)
    network, side = options.get("network"), LARGEST_SIZE if size is None else board_size(size)
    if network is not None and given.keys() & {"blocks", "channels"}:
        raise InputError("--blocks and --channels do not go with --network. Leave them out.")
    require_extra("zero", "Training AlphaZero", "torch")
    from plyforge.amazons.zero.learner import Learner, configured_torch
    from plyforge.amazons.zero.trainer import AlphaZeroTrainer

    run = runs.open_run(OPTIONS, KIND, f"alphazero-{side}x{side}", out, budget, resume, force)
    path, champion = run.files.model, None
    if run.resumed is not None:
        champion = stored_model(path, run.resumed)
        champion.check_size(path, champion.size if size is None else side)
        side = champion.size
        if (bootstrap or given.get("bootstrap_share")) and not run.settings["bootstrap_share"]:
            raise InputError(f"{path} began without --bootstrap, which cannot be added later.")
    else:
        if bootstrap:
            given.setdefault("bootstrap_share", _USUAL_BOOTSTRAP_SHARE)
        if (init := options.get("init")) is not None:
            path, champion = _first_network(init, side, given, preset)
    recorded = finished_games(records, side, encoding)
    with open_pool(threads, ray) as pool:
        choose = functools.partial(choose_settings, side, budget=run.budget, threads=pool.size)
        settings = runs.settle(
            run, OPTIONS, given, f"amazons --size {side}", choose, preset, pool.size
        )
        runs.note_records(run, records)
        if champion and not run.resumed:
            runs.note_origin(run, read_metadata(path))

        def built_in_agent(spec: str) -> BuiltInAgent:
            return cast(BuiltInAgent, make_agent(spec, side, threads=1, seed=settings.seed))

        with configured_torch(pool.local_threads, settings.seed):
            trunk = champion.own_trunk(path, network) if champion else users_trunk(network)
            shape = (settings.blocks, settings.channels)
            learner = Learner(shape if trunk is None else trunk, side, device)
            trainer = AlphaZeroTrainer(
                learner, settings, settings.seed, pool, built_in_agent, recorded
            )
            if run.resumed and champion:
                without = "the examples and the optimiser start afresh"
                trainer.restore(run, run.resumed, champion, runs.optional_state(run, without))
            elif champion:
                trainer.start_from(champion)
            trainer.warm_up()
            result = training.train(trainer, run, progress, row_games=1)  # any whole iteration
    if not trainer.iteration:
        notify(
            "No iteration ended, so the network has learned nothing. Train longer, with --resume."
        )
    return result


def _first_network(
    init: PathLike, size: int, given: dict[str, Any], preset: str | None
) -> tuple[Path, ZeroModel]:
    """Its shape is the default, and the least. No layer depends on the board's size."""
    bundled = min((each for each in BUNDLED_SIZES if each >= size), default=LARGEST_SIZE)
    path = bundled_path(bundled) if init == "best" else Path(init)
    model, asked = load_zero_model(path), PRESETS.get(str(preset).lower(), {}) | given
    for name in () if model.module else ("blocks", "channels"):
        own = getattr(model, name)
        given[name] = asked.get(name, own)
        if given[name] < own:
            raise InputError(
                f"--init {init} has {own} {name}, and this run is to have only {given[name]}.",
                "Ask for more, or leave out --blocks, --channels and --preset.",
            )
    return path, dataclasses.replace(model, size=size)
