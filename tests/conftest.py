import contextlib
import gc
import io
import json
import os
import signal
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from plyforge import tiles
from plyforge.cli.main import main
from plyforge.core.notices import LOGGER

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A run started in the background inherits an ignored Ctrl-C, and would pass that on.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries' objects live to the end, so the garbage collector need never search them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    """Modules that a test writes there go with it, since other tests use the same names."""
    monkeypatch.chdir(tmp_path)
    before = {*sys.modules}
    yield
    for name in sys.modules.keys() - before:
        if (
            Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "/").parent
            == tmp_path
        ):
            del sys.modules[name]


@pytest.fixture(params=["tuned", "general"])
def _either_path(request, monkeypatch):
    monkeypatch.setenv("PLYFORGE_GENERAL", "1" if request.param == "general" else "0")


@pytest.fixture(scope="session")
def samples():
    if "PLYFORGE_SAMPLES" not in os.environ:
        pytest.skip("PLYFORGE_SAMPLES is not set")
    return Path(os.environ["PLYFORGE_SAMPLES"])


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A small 2048 model. Tests must not change it."""
    path = tmp_path_factory.mktemp("model") / "small.safetensors"
    tiles.train_td("2048", out=path, games=1500, patterns="5x4patt", method="tc", seed=1, threads=1)
    return path


@pytest.fixture(scope="session")
def serving():
    """Runs a server of its own on a thread, and gives its address."""
    from plyforge.web.guard import Hosts
    from plyforge.web.listening import listen, url_of
    from plyforge.web.server import create_server, warm_up

    warm_up()

    @contextlib.contextmanager
    def serve(runs, port=0, hosts=Hosts()):  # noqa: B008 (it is frozen)
        server = create_server(runs, hosts)
        with listen("127.0.0.1", port) as listener:
            thread = threading.Thread(target=server.run, args=[[listener]])
            url = url_of(listener)
            thread.start()
            try:
                yield url
            finally:
                server.should_exit = True
                thread.join()

    return serve


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(LOGGER, "handlers", [])

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        status = stopped.value.code
        parsed = json.loads(out) if "--json" in arguments and status in (0, 1) else None
        return SimpleNamespace(status=status, out=out, err=err, json=parsed)

    return run


@pytest.fixture
def eager_log(monkeypatch):
    """No row of a run's log waits for time to pass, as on a very slow machine."""
    monkeypatch.setattr("plyforge.core.training._SHORTEST_LOG_SECONDS", 0)
    monkeypatch.setattr("plyforge.core.training._LOG_GROWTH", 0)
