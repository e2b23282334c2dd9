"""Kept runs, written as lines of bytes that a fuzzer can damage.

The first line names the run. Each other is KEY=VALUE: the model's `run` record, a fact of the
resume state, or the first bytes of one of its tensors.
"""

import importlib.util
import tempfile
from pathlib import Path

import numpy as np
from promises import keeping
from promises.recipes import MODEL, RECIPES, STATE, resume

from plyforge import InputError
from plyforge.core.modelfile import Contents, read_file, save_file

_RUNS = {
    note["recipe"]: (read_file(folder / MODEL), read_file(folder / STATE))
    for folder, note in sorted(keeping.kept().items())
    if (folder / STATE).exists()
    and all(map(importlib.util.find_spec, RECIPES[note["recipe"]].needs))
}
_STAMPS = ("format", "format_version", "identity", "kind")
_SHOWN_TENSORS, _SHOWN_BYTES = 12, 16


def examples():
    for name, (model, state) in _RUNS.items():
        facts = {"run": model.metadata["run"], **dict(sorted(state.metadata.items()))}
        values = {key: text.encode() for key, text in facts.items() if key not in _STAMPS}
        for key in sorted(state.tensors, reverse=True)[:_SHOWN_TENSORS]:
            whole = state.tensors[key].tobytes()
            values[key] = whole if key == "neat" else whole[:_SHOWN_BYTES].partition(b"\n")[0]
        yield b"\n".join([name.encode(), *(k.encode() + b"=" + v for k, v in values.items())])


def resume_damaged(data):
    name, *lines = data.decode("latin-1").split("\n")
    if name not in _RUNS:
        raise InputError("No kept run has that name.")
    model, state = (Contents(dict(part.metadata), dict(part.tensors)) for part in _RUNS[name])
    for key, value in (line.partition("=")[::2] for line in lines):
        if key in state.tensors:
            state.tensors[key] = _overwritten(state.tensors[key], value.encode("latin-1"))
        else:
            (model if key == "run" else state).metadata[key] = value
    with tempfile.TemporaryDirectory() as folder:
        save_file(Path(folder, MODEL), model)
        save_file(Path(folder, STATE), state)
        saved = read_file(resume(name, Path(folder, MODEL)).model)
        assert all(np.isfinite(tensor).all() for tensor in saved.tensors.values())


def _overwritten(tensor, start):
    if tensor.dtype == np.uint8 and tensor.ndim == 1:  # text, of any length
        return np.frombuffer(start, np.uint8)
    data = start[: tensor.nbytes] + tensor.tobytes()[len(start) :]
    return np.frombuffer(data, tensor.dtype).reshape(tensor.shape)
