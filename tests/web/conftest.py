import contextlib
import shutil
import threading

import httpx
import pytest

from plyforge.core.modelfile import BUNDLED
from plyforge.web.guard import Hosts
from plyforge.web.listening import listen, url_of
from plyforge.web.server import create_server, warm_up


@pytest.fixture(scope="session")
def runs(tmp_path_factory, model):
    """A folder with a 2048 run, an Amazons model, and a model that lies just outside it."""
    folder = tmp_path_factory.mktemp("served") / "runs"
    folder.mkdir()
    for name in ("small.safetensors", "small.metrics.jsonl"):
        shutil.copy(model.with_name(name), folder)
    for copy in (folder / "judge.safetensors", folder.parent / "outside.safetensors"):
        shutil.copy(BUNDLED / "amazons-learned.safetensors", copy)
    return folder


@pytest.fixture(scope="session")
def serving():
    """Runs a server of its own on a thread, and gives its address."""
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


@pytest.fixture(scope="session")
def url(serving, runs):
    with serving(runs) as address:
        yield address


@pytest.fixture(scope="session")
def client(url):
    with httpx.Client(base_url=f"{url}api/v1", timeout=120, trust_env=False) as connected:
        yield connected


@pytest.fixture(scope="session")
def ask(client):
    """Posts some fields, checks the status, and gives the answer or the error's message."""

    def post(path, status=200, **fields):
        response = client.post(path, json=fields)
        assert response.status_code == status, response.text
        return response.json() if status == 200 else response.json()["detail"]

    return post
