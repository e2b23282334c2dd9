"""Gradient descent on batches of examples."""

import contextlib
import copy
import math
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from plyforge.amazons.zero.examples import Examples
from plyforge.amazons.zero.torch_network import (
    Network,
    ResidualTrunk,
    choose_device,
    from_arrays,
    load_weights,
    to_arrays,
)
from plyforge.core.errors import TrainingError

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.03
_MAX_GRADIENT_NORM = 10.0
_DIVERGED = 1e6


class _Muon(torch.optim.Optimizer):
    """Momentum, orthogonalised (Jordan et al., 2024), which needs far fewer examples than Adam.

    PyTorch's own takes no convolutions, and works in bfloat16, which most CPUs must emulate.
    """

    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                state = self.state[weight]
                if not state:
                    state["momentum"] = torch.zeros_like(weight)
                momentum = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                update = _orthogonalised(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
                scale = 0.2 * math.sqrt(max(update.shape))  # to the size of Adam's steps
                weight.data.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                weight.data.add_(update.view(weight.shape), alpha=-group["lr"] * scale)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, which bring every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T.contiguous()
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, factor, matrix, beta=3.4445)
    return matrix


class Learner:
    """A network in training, and the running average of its weights, which is the one to play."""

    def __init__(self, trunk: nn.Module | tuple[int, int], size: int, device: str) -> None:
        """`trunk` is a user's module, which is left as it is, or our blocks and channels."""
        if isinstance(trunk, tuple):
            trunk = ResidualTrunk(*trunk).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.is_device_named = device != "auto"
        self.network = Network(copy.deepcopy(trunk), size).to(choose_device(device)).train()
        self.average = copy.deepcopy(self.network).eval().requires_grad_(False)
        matrices = [weight for weight in self.network.trunk.parameters() if weight.ndim > 1]
        others = [w for w in self.network.parameters() if not any(w is m for m in matrices)]
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(
                others, betas=(_MOMENTUM, 0.99), weight_decay=_WEIGHT_DECAY, fused=True
            ),
            _Muon([{"params": matrices}], {}),
        ]
        self._pairs = list(
            zip(self.average.state_dict().values(), self.network.state_dict().values(), strict=True)
        )

    def step(self, examples: Examples, rate: float, averaging: float) -> dict[str, float]:
        """Learn from one batch, and return its losses."""
        self.network.zero_grad()
        with _repeatable(self.network.device):
            losses = self.network.losses(examples)
            losses["loss"].backward()  # type: ignore[no-untyped-call]
        norm = nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
        figures = {name: loss.item() for name, loss in losses.items()}
        _check_loss(figures["loss"] if norm.isfinite() else math.nan)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        for mean, weight in self._pairs:
            mean.copy_(mean.lerp(weight, averaging) if mean.is_floating_point() else weight)
        return figures

    def check(self, examples: Examples) -> None:
        """Raise a `TrainingError` if the weights have diverged."""
        with torch.no_grad():
            loss = self.network.eval().losses(examples)["loss"].item()
        self.network.train()
        _check_loss(loss)

    def state(self) -> dict[str, Any]:
        arrays = to_arrays(self.network.state_dict(), "network.")
        arrays |= to_arrays(self.average.state_dict(), "average.")
        for number, optimiser in enumerate(self._optimisers):
            for index, moments in optimiser.state_dict()["state"].items():
                arrays |= to_arrays(moments, f"optimiser.{number}.{index}.")
        return arrays

    def start_from(self, arrays: Mapping[str, Any]) -> None:
        """Take on a trained network's weights. Our own trunk may be larger than that network's."""
        if isinstance(self.network.trunk, ResidualTrunk):
            arrays = _grown(arrays, to_arrays(self.network.state_dict()))
        self.load(arrays)

    def load(self, arrays: Mapping[str, Any]) -> None:
        for network in (self.network, self.average):
            load_weights(network, arrays)

    def restore(self, arrays: Mapping[str, Any]) -> None:
        load_weights(self.network, arrays, "network.")
        load_weights(self.average, arrays, "average.")
        for number, optimiser in enumerate(self._optimisers):
            groups = optimiser.state_dict()["param_groups"]
            stored = {
                i: from_arrays(arrays, f"optimiser.{number}.{i}.") for i in groups[0]["params"]
            }
            state = {index: moments for index, moments in stored.items() if moments}
            optimiser.load_state_dict({"state": state, "param_groups": groups})


@contextlib.contextmanager
def _repeatable(device: torch.device) -> Iterator[None]:
    """By default CUDA adds up gradients in any order, so a seed would not repeat."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    # A user's own network may need an operation that has no such form.
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


def _grown(trained: Mapping[str, Any], fresh: dict[str, Any]) -> dict[str, Any]:
    """Put a trained network inside a fresh one, which then computes the same (Chen et al., 2016).

    New channels keep their random weights, so that they can learn, but no old one reads them yet.
    """
    for name, array in fresh.items():
        if name in trained:
            array[: len(trained[name])] = 0
            array[tuple(map(slice, trained[name].shape))] = trained[name]
        elif name.endswith(".bias"):
            array[:] = 0  # with its last weights at zero too, a new block is the identity
    return fresh


def _check_loss(loss: float) -> None:
    if not loss < _DIVERGED:
        raise TrainingError(
            f"Training diverged: the loss is {loss:.3g}. Try a lower --learning-rate."
        )


@contextlib.contextmanager
def configured_torch(threads: int, seed: int) -> Iterator[None]:
    """Set PyTorch's threads and seed, and restore the caller's on exit."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)
