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
from numba.core.registry import cpu_target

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
    monkeypatch.setattr(IndexDataCacheFile, "save", failing(errno.ENOSPC))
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


def test_the_private_parts_of_numba_that_we_extend_are_still_there():
    """If one is gone, core/jit.py would silently compile slowly or use stale code."""
    for method in ("_optimize_final_module", "_finalize_final_module"):
        assert callable(getattr(JITCodeLibrary, method))
    assert callable(FunctionCache._index_key)
    assert {"_cache_file", "_cache_path", "_impl", "_py_func"} <= set(vars(FunctionCache(failing)))
    assert FunctionCache(failing)._impl.filename_base.startswith("test_compile_cache.failing")
    assert hasattr(numba.njit(failing), "_cache")
    assert "_nrt" in dir(cpu_target.options)
