import os
from pathlib import Path

import pytest

from plyforge import ResourceError
from plyforge.core.storage import prepare_output, replacing

from support import run_python

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and signals")
RESUME = "tiles.train_td('2048', out='m', games=5, resume=True)"


@pytest.fixture
def earlier(cli):
    cli(
        "train", "td", "2048", "--patterns", "2x4patt", "--method", "tc", "--games", 5, "--out", "m"
    )
    return {path: path.read_bytes() for path in (Path("m"), Path("m.resume.safetensors"))}


@posix
def test_a_disk_that_fills_during_a_save_leaves_both_files_whole(earlier):
    limit = len(earlier[Path("m")]) + 10_000  # room for the model, but not for its counters
    result = run_python(
        "-c",
        "import resource; from plyforge import tiles; "
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})); {RESUME}",
    )
    assert "ResourceError: Cannot write m: File too large" in result.stderr
    assert all(path.read_bytes() == data for path, data in earlier.items())
    assert not list(Path().glob(".*"))


@posix
def test_a_kill_during_a_save_leaves_both_files_whole(earlier, cli):
    result = run_python(
        "-c",
        "import os; from plyforge import tiles; from plyforge.core import modelfile; "
        "modelfile.safetensors.numpy.save_file = "
        "lambda _, to, __: (to.write_bytes(b'x'), os.kill(os.getpid(), 9)); " + RESUME,
    )
    assert result.returncode == -9
    assert all(path.read_bytes() == data for path, data in earlier.items())
    assert cli("train", "td", "2048", "--out", "m", "--resume", "--games", 1).status == 0
    assert not list(Path().glob(".*"))


@posix
def test_a_saved_file_has_ordinary_permissions(earlier):
    Path("plain").touch()
    assert Path("m").stat().st_mode == Path("plain").stat().st_mode


@posix
def test_a_symbolic_link_is_written_through():
    Path("link").symlink_to("real")
    with replacing(Path("link")) as (draft,):
        draft.write_text("new")
    assert Path("link").is_symlink()
    assert Path("real").read_text() == "new"


def test_too_little_disk_is_refused_beforehand():
    with pytest.raises(ResourceError, match="needs 1,024 TiB"):
        prepare_output(Path("m"), 2**50)
