"""`train alphazero`: its options, and the coach on the shared run loop."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

from plyforge.amazons.agents.names import make_agent
from plyforge.amazons.moves import LARGEST_SIZE, board_size
from plyforge.amazons.players import BuiltInAgent
from plyforge.amazons.zero.models import KIND, stored_model, users_trunk
from plyforge.amazons.zero.settings import (
    STRUCTURE,
    Settings,
    checked,
    choose_settings,
    preset_options,
)
from plyforge.core import runs, training
from plyforge.core.checks import choose_seed
from plyforge.core.errors import InputError
from plyforge.core.extras import require_extra
from plyforge.core.flags import as_flags
from plyforge.core.modelfile import Contents
from plyforge.core.notices import notify
from plyforge.core.pools.opening import open_pool
from plyforge.core.pools.pool import Pool
from plyforge.core.progress import ProgressCallback, ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.textio import PathLike

_USUAL_BOOTSTRAP_SHARE = 0.5


def train_alphazero(
    size: int | str | None = None,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    preset: str | None = None,
    blocks: int | None = None,
    channels: int | None = None,
    network: Callable[..., Any] | str | None = None,
    search: str | None = None,
    sims: int | None = None,
    iteration_games: int | None = None,
    window: int | None = None,
    arena_games: int | None = None,
    learning_rate: float | None = None,
    reuse: float | None = None,
    bootstrap: bool = False,
    bootstrap_share: float | None = None,
    device: str = "auto",
    seed: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> TrainingResult:
    """Train a network by self-play, and save it at `out` (by default, in `runs/`).

    The budget is `time` (seconds, or text such as "10m") or `games`; by default, a minute.
    `network` is a `torch.nn.Module` of your own for the trunk; docs/alphazero.md explains it and
    the other options. With `resume`, the run at `out` goes on, for that much more or else to the
    end of its budget. Ctrl-C saves the run, then raises `TrainingInterrupted`. With `ray`, a
    cluster's address or "local", the games are played there, and the network is trained here.
    """
    if bootstrap_share is not None and not (bootstrap or resume):
        raise InputError("--bootstrap-share goes with --bootstrap. Add that, or leave it out.")
    given = checked(
        {
            "blocks": blocks,
            "channels": channels,
            "search": search,
            "sims": sims,
            "iteration_games": iteration_games,
            "window": window,
            "arena_games": arena_games,
            "learning_rate": learning_rate,
            "reuse": reuse,
            "bootstrap_share": bootstrap_share,
        }
    )
    if network is not None and given.keys() & STRUCTURE:
        raise InputError("--blocks and --channels shape the built-in network, so not --network.")
    budget = runs.Budget.parse(time, games)
    size = None if size is None else board_size(size)
    seed = None if seed is None else choose_seed(seed)
    require_extra("zero", "Training AlphaZero", "torch")
    from plyforge.amazons.zero.learner import configured_torch

    fresh_seed = choose_seed(seed)
    with open_pool(threads, ray) as pool, configured_torch(pool.local_threads, fresh_seed):
        asked = _Request(size, network, given, device, seed, pool)
        if resume:
            asked = asked._replace(options=preset_options(preset) | given)
            run, model = runs.resumed_run(out, KIND, budget, force)
            trainer = _resumed_trainer(asked, bootstrap, run, model)
            del model  # Windows cannot replace a file while it is mapped
        else:
            if bootstrap:
                given.setdefault("bootstrap_share", _USUAL_BOOTSTRAP_SHARE)
            size, budget = size or LARGEST_SIZE, budget or runs.DEFAULT_BUDGET
            settings = choose_settings(size, preset, given, budget, pool.size)
            trainer = _trainer(asked, size, users_trunk(network), settings, fresh_seed)
            run = runs.new_run(out, f"alphazero-{size}x{size}", budget, force)
            run.command = (
                f"plyforge train alphazero amazons --size {size} {budget} "
                f"{_flags(settings, network)} --seed {trainer.seed} --threads {pool.size}"
            )
        notify(f"Settings: {_flags(trainer.settings, network)}")
        with runs.releasing_name(run):
            trainer.warm_up()
        result = training.train(trainer, run, progress)
    if not trainer.iteration:
        notify("No iteration was finished, so the model is still untrained. Give it longer.")
    return result


class _Request(NamedTuple):
    size: int | None
    network: Any
    options: Mapping[str, Any]
    device: str
    seed: int | None
    pool: Pool


def _trainer(asked: _Request, size: int, trunk: Any, settings: Settings, seed: int) -> Any:
    from plyforge.amazons.zero.learner import Learner
    from plyforge.amazons.zero.trainer import AlphaZeroTrainer

    shape = (settings.blocks, settings.channels)
    return AlphaZeroTrainer(
        Learner(shape if trunk is None else trunk, size, asked.device),
        settings,
        seed,
        asked.pool,
        lambda spec: cast(BuiltInAgent, make_agent(spec, size, threads=1, seed=seed)),
    )


def _resumed_trainer(asked: _Request, bootstrap: bool, run: runs.Run, model: Contents) -> Any:
    path = run.files.model
    champion = stored_model(path, model)
    champion.check_size(path, asked.size or champion.size)
    seed, settings = runs.stored_settings(
        run, model, lambda stored: (runs.take_seed(stored), Settings(**checked(stored)))
    )
    changes = runs.changed_settings(run, vars(settings), asked.options, STRUCTURE)
    if (bootstrap or "bootstrap_share" in changes) and not settings.bootstrap_share:
        raise InputError(f"{path} began without --bootstrap, which only starts a run.")
    trunk = champion.own_trunk(path, asked.network)
    state = runs.optional_state(run, "the examples and the optimiser start afresh")
    settings = dataclasses.replace(settings, **changes)
    trainer = _trainer(
        asked, champion.size, trunk, settings, seed if asked.seed is None else asked.seed
    )
    trainer.restore(run, model, champion, state)
    return trainer


def _flags(settings: Settings, network: Any) -> str:
    options = dataclasses.asdict(settings)
    if network is not None:
        kind = type(network)
        name = network if isinstance(network, str) else f"{kind.__module__}:{kind.__qualname__}"
        options = {key: value for key, value in options.items() if key not in STRUCTURE}
        options["network"] = name
    share = options.pop("bootstrap_share")
    return as_flags(options) + (f" --bootstrap --bootstrap-share {share}" if share else "")
