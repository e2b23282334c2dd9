"""A kernel runs even if its compiled code cannot be kept. tests/installs has read-only folders."""

import errno
import logging
import os
import runpy
import tempfile
from pathlib import Path

import numba
import pytest
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import _pass_registry
from numba.core.registry import cpu_target

from plyforge.core.compiler import UNUSED_PASSES, cpu_features

from support import run_python

SOURCE = "from plyforge.core.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def start(caplog):
    """Defines a kernel anew and calls it, as a new process would, and gives the notices."""
    path = Path("doubling.py").absolute()
    path.write_text(SOURCE)

    def run():
        caplog.clear()
        with caplog.at_level(logging.INFO, "plyforge"):
            assert runpy.run_path(str(path), run_name="__main__")["double"](21) == 42
        return caplog.text

    return run


def failing(number):
    def fail(*arguments, **options):
        raise OSError(number, os.strerror(number))

    return fail


def test_only_the_first_start_compiles(start):
    assert "only once" in start()
    assert start() == ""


def test_with_no_writable_folder_every_start_compiles_and_says_why(start, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", failing(errno.EROFS))  # how Numba tries one
    assert all("NUMBA_CACHE_DIR" in start() for _ in range(2))


def test_a_full_disk_loses_only_the_cache(start, monkeypatch):
    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", failing(errno.ENOSPC))
    assert os.strerror(errno.ENOSPC) in start()


CALLER = """
from plyforge.core.jit import kernel
from scaling import Scale
@kernel
def scaled(scale, x):
    return scale.times(x)
print(scaled(Scale(3), 7), len(scaled.stats.cache_hits))
"""
SCALING = """
from typing import NamedTuple
from plyforge.core.jit import inline
class Scale(NamedTuple):
    factor: int
    @inline
    def times(self, x):
        return self.factor * x
"""


def test_an_edit_to_a_method_in_another_file_is_noticed():
    Path("caller.py").write_text(CALLER)
    Path("scaling.py").write_text(SCALING)
    assert [run_python("caller.py").stdout for _ in range(2)] == ["21 0\n", "21 1\n"]
    Path("scaling.py").write_text(SCALING.replace("* x", "* x + 100"))
    assert run_python("caller.py").stdout == "121 0\n"


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-99] + bytes(99)])
def test_a_damaged_entry_is_compiled_again(start, damage, monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    start()
    (entry,) = (tmp_path / "cache").rglob("*.nbc")
    entry.write_bytes(damage(entry.read_bytes()))
    assert "only once" in start()
    assert start() == ""


READS_A_FIELD = """
import sys
import numpy as np
from plyforge.core.jit import kernel, routine

@routine
def last(record):
    return record.last

@kernel
def read(records):
    return last(records[0])

for width in map(int, sys.argv[1:]):
    records = np.zeros(1, [("first", np.int64, (width,)), ("last", np.int64)])
    records["last"] = width
    print(read(records))
"""


def test_kernels_that_different_processes_compiled_keep_their_own_code():
    Path("reads.py").write_text(READS_A_FIELD)
    for widths in (["1"], ["2"], ["1", "2"]):
        assert run_python("reads.py", *widths).stdout.split() == widths


def test_only_the_first_xeons_with_avx512_go_without_it():
    features = "+avx2,+avx512bw,+avx512f,-sha"
    assert cpu_features("skylake-avx512", features) == "+avx2,-avx512bw,-avx512f,-sha"
    assert cpu_features("znver5", features) == features


def test_the_private_parts_of_numba_that_we_extend_are_still_there():
    """If one is gone, kernels would silently compile slowly or use stale code."""
    for method in ("_optimize_functions", "_optimize_final_module", "_finalize_final_module"):
        assert callable(getattr(JITCodeLibrary, method))
    assert callable(FunctionCache._index_key)
    assert callable(FunctionCache._load_overload)
    assert {"_cache_file", "_cache_path", "_impl", "_py_func"} <= set(vars(FunctionCache(failing)))
    assert FunctionCache(failing)._impl.filename_base.startswith("test_compile_cache.failing")
    assert hasattr(numba.njit(failing), "_cache")
    assert "_nrt" in dir(cpu_target.options)
    assert {step.name() for step in _pass_registry._registry} >= UNUSED_PASSES
