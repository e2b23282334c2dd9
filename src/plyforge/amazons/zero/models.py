"""A trained network and its file."""

import copy
import functools
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from plyforge.amazons.moves import board_size
from plyforge.amazons.zero.inference import compiled_network, packed_weights
from plyforge.amazons.zero.simulation import Inference
from plyforge.core.arrays import I16
from plyforge.core.errors import InputError, ModelError, quote
from plyforge.core.extras import require_extra
from plyforge.core.jsontext import parse_json
from plyforge.core.modelfile import BUNDLED, Contents, parsing, read_file
from plyforge.core.pickling import Picklable
from plyforge.core.specs import import_object, names_object
from plyforge.settings.alphazero import OPTIONS

KIND = "alphazero"
BUNDLED_SIZES = (6, 8, 10)

_LAYOUT = "1"  # of the planes and of the policy's rows


@dataclass(frozen=True)
class ZeroModel(Picklable):
    """Weights under PyTorch's names. The trunk is ours, or else a user's `module`."""

    size: int
    tensors: Mapping[str, Any]
    blocks: int = 0
    channels: int = 0
    module: str = ""

    @functools.cached_property
    def packed(self) -> I16:
        return packed_weights(self.tensors, self.blocks, self.channels)

    def inference(self, trunk: Any = None, device: Any = "cpu") -> Inference:
        """One for each thread. With a `trunk` of the right shape, it runs in PyTorch."""
        if trunk is None:
            return compiled_network(self.packed, self.size, self.blocks, self.channels)
        from plyforge.amazons.zero.torch_network import Network, load_weights

        network = Network(copy.deepcopy(trunk), self.size)
        load_weights(network, self.tensors)
        return network.to(device).eval().evaluate

    def contents(self) -> Contents:
        shape = {"blocks": self.blocks, "channels": self.channels}
        metadata = {
            "kind": KIND,
            "game": "amazons",
            "size": f"{self.size}x{self.size}",
            "layout": _LAYOUT,
            "network": json.dumps({"module": self.module} if self.module else shape),
        }
        return Contents(metadata, self.tensors)

    def check_size(self, name: object, size: int) -> None:
        if size != self.size:
            raise ModelError(
                f"{name} is a model for Amazons on {self.size}x{self.size}, not on {size}x{size}. "
                "Give a model for this board, or use the model's own size."
            )

    def own_trunk(self, name: object, network: Any) -> Any:
        """The user's module, if the model needs one. A name in the file is never imported."""
        if self.module and network is None:
            raise ModelError(
                f"{name} was trained on the module {quote(self.module)}, and holds only its "
                "weights. Name the module with network=package.module:object."
            )
        if network is not None and not self.module:
            raise InputError(f"{name} has the built-in network, so leave out the network option.")
        return users_trunk(network)


def stored_model(path: Path, contents: Contents) -> ZeroModel:
    metadata = contents.metadata
    if metadata.get("kind") != KIND:
        raise ModelError(
            f"{path} is of the kind {quote(metadata.get('kind'))}, not a network for Amazons. "
            "`plyforge train alphazero amazons` makes one."
        )
    with parsing(path):
        if metadata["layout"] != _LAYOUT:
            raise ModelError(
                f"{path} has a newer layout than this Plyforge reads. Upgrade Plyforge."
            )
        size, shape = board_size(metadata["size"]), parse_json(metadata["network"])
        tensors = {name: tensor.copy() for name, tensor in contents.tensors.items()}
        if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
            raise ValueError("some weights are not finite")
        if "module" in shape:
            return ZeroModel(size, tensors, module=str(shape["module"]))
        blocks, channels = (OPTIONS[key].check(key, shape[key]) for key in ("blocks", "channels"))
        model = ZeroModel(size, tensors, blocks, channels)
        model.inference()  # checks every shape
        return model


def load_zero_model(path: Path) -> ZeroModel:
    return stored_model(path, read_file(path))


def bundled_path(size: int) -> Path:
    if size not in BUNDLED_SIZES:
        raise ModelError(
            f"The bundled networks are for 6x6, 8x8 and 10x10, not {size}x{size}. Make one "
            f"with `plyforge train alphazero amazons --size {size}`, and give zero:model=FILE."
        )
    return BUNDLED / f"amazons-{size}x{size}-zero.safetensors"


def users_trunk(network: Callable[..., Any] | str | None) -> Any:
    if network is not None:
        require_extra("zero", "A network of your own", "torch")
    if isinstance(network, str):
        if not names_object(network):
            raise InputError(f"Name a network as package.module:object, not {quote(network)}.")
        return import_object(network)
    return network
