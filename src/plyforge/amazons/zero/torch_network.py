"""The network in PyTorch, and its losses. Only training and users' own modules need it."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from plyforge.amazons.mechanics import STEPS, STRIDE
from plyforge.amazons.zero.examples import Examples
from plyforge.amazons.zero.inference import VALUE_UNITS
from plyforge.amazons.zero.planes import MOBILE, OPEN, PLANES
from plyforge.amazons.zero.policy import (
    AMAZON_LOGIT,
    ARROW,
    DISTANCE_SCALE,
    LANDING,
    ROW,
    VACATED_QUERY,
    Part,
)
from plyforge.core.arrays import F32
from plyforge.core.errors import InputError, ResourceError, quote

_ILLEGAL = -1e9
_LOSS_WEIGHTS = {"policy": 1.0, "win": 3.0, "margin": 6.0, "owners": 3.0}


class ResidualTrunk(nn.Module):
    """Arrows' squares are held at zero, so they look like the edge and cost nothing in play."""

    def __init__(self, blocks: int, channels: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(PLANES, channels, 1)
        layers = [nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2 * blocks)]
        self.layers = nn.ModuleList(layers)
        nn.init.kaiming_normal_(self.stem.weight)
        for layer in layers[1::2]:  # each block starts as the identity, and needs no normalising
            nn.init.zeros_(layer.weight)

    def forward(self, planes: Tensor) -> Tensor:
        mask = planes[:, OPEN : OPEN + 1]
        features: Tensor = (self.stem(planes) * mask).relu_()
        for first, second in zip(self.layers[::2], self.layers[1::2], strict=True):
            inner = (first(features) * mask).relu_()
            features = torch.addcmul(features, second(inner), mask).relu_()
        return features


class Network(nn.Module):
    """The heads, on any trunk that turns planes into features of the same board."""

    def __init__(self, trunk: nn.Module, size: int) -> None:
        super().__init__()
        channels = _channels_of(trunk, size)
        self.trunk, self.size = trunk, size
        self.policy = nn.Linear(channels, ROW)
        self.owners = nn.Linear(channels, 1)
        self.hidden = nn.Linear(channels, VALUE_UNITS)
        self.value = nn.Linear(VALUE_UNITS, 2)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The policy's rows, the values (as in `Inference`), and each cell's owner."""
        if not isinstance(self.trunk, ResidualTrunk):
            planes = planes.contiguous()  # ours come with the channels last, which breaks `view`
        features = self.trunk(planes).permute(0, 2, 3, 1).flatten(1, 2)
        pooled = features.sum(dim=1) / (2 * self.size)
        win, margin = self.value(self.hidden(pooled).relu()).unbind(1)
        values = torch.stack([win, margin * self.size], dim=1)
        return self.policy(features), values, self.owners(features).squeeze(2)

    @property
    def device(self) -> torch.device:
        return self.policy.weight.device

    def evaluate(self, planes: F32, rows: F32, values: F32) -> None:
        boards = torch.from_numpy(planes).view(-1, self.size, self.size, PLANES).permute(0, 3, 1, 2)
        with torch.inference_mode():
            found_rows, found_values, _ = self(boards.to(self.device))
            rows[:], values[:] = found_rows.cpu().numpy(), found_values.cpu().numpy()

    def losses(self, examples: Examples) -> dict[str, Tensor]:
        batch = {k: torch.from_numpy(array).to(self.device) for k, array in vars(examples).items()}
        rows, values, owners = self(batch["planes"])
        mask = batch["planes"][:, OPEN].flatten(1)
        log_priors = move_log_priors(rows, batch).sum(dim=2)
        parts = {
            "policy": -(batch["policy"] * log_priors).sum(dim=1).mean(),
            "win": functional.binary_cross_entropy_with_logits(values[:, 0], batch["win"]),
            "margin": functional.smooth_l1_loss(
                values[:, 1] / self.size, batch["margin"] / self.size, beta=0.25
            ),
            "owners": ((owners - batch["owners"].flatten(1)).square() * mask).sum() / mask.sum(),
        }
        total = torch.stack([_LOSS_WEIGHTS[name] * loss for name, loss in parts.items()]).sum()
        return {"loss": total} | {f"loss_{name}": loss for name, loss in parts.items()}


def move_log_priors(rows: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
    """[example, move, part]: what `policy.py` defines, with each part among its legal choices."""
    amazon, landing, arrow = batch["moves"].unbind(2)
    from_amazon, from_landing = (
        rows.gather(1, cells[..., None].expand(-1, -1, ROW)) for cells in (amazon, landing)
    )
    landing_query = from_amazon.narrow(2, LANDING.query, LANDING.width)
    arrow_query = from_landing.narrow(2, ARROW.query, ARROW.width)
    arrow_query = arrow_query + from_amazon.narrow(2, VACATED_QUERY, ARROW.width)
    columns = rows.transpose(1, 2)
    mobile = batch["planes"][:, MOBILE].flatten(1) > 0
    amazons = columns[:, AMAZON_LOGIT].masked_fill(~mobile, _ILLEGAL).log_softmax(1)
    parts = [amazons.gather(1, amazon)]
    for part, query, start, target, legal in (
        (LANDING, landing_query, amazon, landing, batch["legal_landings"]),
        (ARROW, arrow_query, landing, arrow, batch["legal_arrows"]),
    ):
        logits = _flight_logits(columns, part, query, start).masked_fill(~legal, _ILLEGAL)
        parts.append(logits.log_softmax(2).gather(2, target[..., None]).squeeze(2))
    return torch.stack(parts, dim=2)


def _flight_logits(columns: Tensor, part: Part, query: Tensor, start: Tensor) -> Tensor:
    directions, distances = _geometry(round(columns.shape[2] ** 0.5), columns.device)
    own = columns[:, part.directions : part.key + part.width]  # one slice: a faster backward pass
    by_direction, slope, keys = torch.split(own, [len(STEPS), 1, part.width], dim=1)
    return by_direction.gather(1, directions[start]) + slope * distances[start] + query @ keys


@functools.cache
def _geometry(size: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The direction and the scaled distance from each cell to each, if they are in line."""
    ranks, files = np.divmod(np.arange(size * size), size)
    up, across = ranks - ranks[:, None], files - files[:, None]
    steps = STRIDE * np.sign(up) + np.sign(across)
    directions = (steps[..., None] == np.array(STEPS)).argmax(axis=2)
    distances = np.maximum(abs(up), abs(across)).astype(np.float32) * DISTANCE_SCALE
    return torch.from_numpy(directions).to(device), torch.from_numpy(distances).to(device)


def _channels_of(trunk: nn.Module, size: int) -> int:
    if not isinstance(trunk, nn.Module):
        raise InputError(f"{quote(trunk)} is not a network: give an instance of torch.nn.Module.")
    contract = (
        f"A network must turn planes [batch, {PLANES}, {size}, {size}] into features "
        f"[batch, channels, {size}, {size}], but {type(trunk).__name__}"
    )
    try:
        with torch.no_grad():
            shape = trunk.cpu().eval()(torch.zeros(2, PLANES, size, size)).shape
    except Exception as error:
        raise InputError(f"{contract} failed with {type(error).__name__}: {error}") from error
    if len(shape) != 4 or (shape[0], *shape[2:]) != (2, size, size):
        raise InputError(f"{contract} gave {list(shape)} for a batch of 2.")
    return int(shape[1])


def choose_device(name: str) -> torch.device:
    """`auto` is a CUDA GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError:
        raise InputError(f"{quote(name)} is not a device. Give auto, cpu, cuda or mps.") from None
    try:
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # each backend raises its own kind of error
        raise ResourceError(
            f"PyTorch {torch.__version__} finds no device {device} here. Use --device cpu."
        ) from error
    return device


def to_arrays(tensors: Mapping[str, Tensor], prefix: str = "") -> dict[str, Any]:
    """Copies, in the two types that our files hold."""
    return {
        prefix + name: np.array(
            tensor.detach().cpu().numpy(),
            np.float32 if tensor.is_floating_point() else np.int64,
            order="C",
        )
        for name, tensor in tensors.items()
    }


def from_arrays(arrays: Mapping[str, Any], prefix: str = "") -> dict[str, Tensor]:
    named = {name: array for name, array in arrays.items() if name.startswith(prefix)}
    return {name.removeprefix(prefix): torch.tensor(array) for name, array in named.items()}


def load_weights(network: Network, arrays: Mapping[str, Any], prefix: str = "") -> None:
    try:
        network.load_state_dict(from_arrays(arrays, prefix))
    except RuntimeError as error:
        reason = " ".join(str(error).split(":", 1)[-1].split())
        raise InputError(f"The stored weights do not fit this network: {reason[:200]}") from None
