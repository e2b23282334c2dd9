"""Compiled code from the cache."""

import subprocess
import sys

READS_A_FIELD = """
import subprocess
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


def test_kernels_that_different_processes_compiled_keep_their_own_code(tmp_path):
    (script := tmp_path / "reads.py").write_text(READS_A_FIELD)
    for widths in (["1"], ["2"], ["1", "2"]):
        printed = subprocess.check_output([sys.executable, script, *widths], text=True)
        assert printed.split() == widths
