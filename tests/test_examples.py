from pathlib import Path

import pytest

from support import run_python

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs(example):
    result = run_python(example)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout
