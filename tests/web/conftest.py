import shutil

import httpx
import pytest

from plyforge.core.modelfile import BUNDLED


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
