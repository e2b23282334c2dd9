import http.client
import json
import queue
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest

from plyforge.amazons import Position
from plyforge.core.cancelling import Cancellation, Cancelled
from plyforge.web import limits
from plyforge.web.api import amazons as amazons_routes
from plyforge.web.guard import Hosts
from plyforge.web.schemas.amazons import EXAMPLE as FEN

from support import PLYFORGE, POSITION


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "stranger.example"}, 403),
        ({"Host": "localhost.stranger.example"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
        ({"Origin": "http://stranger.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, url, headers, status):
    for path in ("about", url):
        response = client.get(path, headers=headers)
        assert response.status_code == status
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]


def test_an_exposed_server_answers_to_addresses_but_not_to_strange_names():
    assert "192.0.2.7:8048" not in Hosts()
    assert "192.0.2.7:8048" in Hosts("0.0.0.0", exposed=True)
    assert f"{socket.gethostname()}:8048" in Hosts("0.0.0.0", exposed=True)
    assert "stranger.example" not in Hosts("0.0.0.0", exposed=True)


def test_only_listed_agents_can_be_named(client, runs, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open('imported', 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    outside = runs.parent / "outside.safetensors"
    names = [str(outside), str(runs / "small.safetensors"), f"mcts:model={outside}"]
    names += ["planted:agent", "expectimax:model=planted:agent", "best:time=1h"]
    names += ["exec:protocol=botzone,cmd=true", "run:../outside", f"run:{outside}"]
    for path, fields in [
        ("tiles", {"game": "2048", "board": POSITION}),
        ("amazons", {"position": FEN}),
    ]:
        for name in names:
            response = client.post(f"{path}/play", json=fields | {"agent": name})
            assert response.status_code == (404 if name.startswith("run:") else 422)
    assert not (tmp_path / "imported").exists()


def test_a_run_plays_only_its_own_game(ask):
    assert "plays 2048 on 4x4" in ask("amazons/play", 422, position=FEN, agent="run:small")


def test_budgets_have_caps(ask):
    board = {"game": "2048", "board": POSITION}
    assert "10" in ask("amazons/play", 422, position=FEN, seconds=11)
    assert "4" in ask("tiles/advise", 422, **board, depth=5)
    assert "up to 3" in ask("tiles/advise", 422, **board, spawn="2:0.25,4:0.25,8:0.25,16:0.25")
    record = {"game": "amazons", "start": FEN, "moves": ["b1-b4/d4"]}
    assert "segments" in ask("amazons/review", 422, record=record, seconds=4)
    assert ask("amazons/review", record=record, seconds=4, agent="greedy")["moves"]


@pytest.mark.parametrize("announced", [True, False])
def test_bodies_have_caps(client, announced):
    body = b" " * (limits.LARGEST_BODY + 1)
    for path in ("tiles/move", "records/read"):
        response = client.post(path, content=body if announced else iter([body]))
        assert response.status_code == 413
        assert "limit" in response.json()["detail"]


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"\xff", b"[" * 100_000, b'{"\\ud800": 1}', b'{"seconds": NaN}'], ids=len
)
@pytest.mark.parametrize("content_type", ["application/json", "text/plain"])
def test_a_body_that_is_no_request_is_refused(client, body, content_type):
    response = client.post("amazons/play", content=body, headers={"Content-Type": content_type})
    assert response.status_code in (400, 422)
    assert isinstance(response.json()["detail"], str)


def test_a_deeply_nested_body_is_told_the_limit(client):
    headers = {"Content-Type": "application/json"}
    response = client.post("amazons/play", content=b'{"a":' * 101, headers=headers)
    assert (response.status_code, response.json()["detail"]) == (
        422,
        "The body nests over 100 deep.",
    )


def test_a_full_queue_refuses_searches_and_still_makes_moves(client, ask, monkeypatch):
    finish = threading.Event()

    def long_search(*_, **__):
        assert finish.wait(60)
        return amazons_routes.Advice(())

    monkeypatch.setattr(amazons_routes, "_advice", long_search)
    room = limits.SLOW_AT_ONCE + limits.SLOW_WAITING
    with ThreadPoolExecutor(room + 1) as pool:
        sent = [
            pool.submit(client.post, "amazons/advise", json={"position": FEN})
            for _ in range(room + 1)
        ]
        try:
            refused = next(as_completed(sent, 30)).result()
            assert ask("tiles/advise", game="2048", board=POSITION, depth=1)["best"]
        finally:
            finish.set()
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert "busy" in refused.json()["detail"]
    assert sorted(each.result().status_code for each in sent) == [200] * room + [503]


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("amazons/play", {"position": Position.start().fen, "agent": "mcts"}),
        ("amazons/advise", {"position": FEN, "agent": "zero"}),
        ("tiles/advise", {"game": "2048", "board": POSITION, "agent": "expectimax"}),
    ],
)
def test_an_abandoned_search_is_cancelled(url, monkeypatch, path, fields):
    began, outcomes = threading.Event(), queue.Queue()

    def run(self, job, run=Cancellation.run):
        began.set()
        try:
            outcomes.put(run(self, job))
        except Cancelled:
            outcomes.put("cancelled")
            raise

    monkeypatch.setattr(Cancellation, "run", run)
    connection = http.client.HTTPConnection("127.0.0.1", httpx.URL(url).port)
    body, kind = json.dumps(fields | {"seconds": 10}), {"Content-Type": "application/json"}
    connection.request("POST", f"/api/v1/{path}", body, kind)
    assert began.wait(60)
    connection.close()
    assert outcomes.get(timeout=120) == "cancelled"


@pytest.mark.parametrize("sent", [b"", b"GET / HT", b"HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\nG"])
def test_a_connection_that_sends_no_whole_request_is_closed(url, monkeypatch, sent):
    monkeypatch.setattr(limits, "LONGEST_IDLE", 0.05)
    with socket.create_connection(("127.0.0.1", httpx.URL(url).port), timeout=60) as connection:
        connection.sendall(sent)
        assert connection.makefile("rb").read()[:12] in (b"", b"HTTP/1.1 200")


def test_a_search_may_outlast_the_idle_limit(url, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_IDLE", 0.5)
    asked = {"position": Position.start().fen, "seconds": 0.7}
    assert httpx.post(
        f"{url}api/v1/amazons/play", json=asked, trust_env=False, timeout=60
    ).is_success


def test_an_exposed_server_does_not_name_its_folder(serving, runs):
    with serving(runs, hosts=Hosts(exposed=True)) as url:
        assert str(runs) not in httpx.get(f"{url}api/v1/runs", trust_env=False).text


def test_serve_explains_what_stops_it(cli, url):
    for arguments, cause in [
        (["--port", httpx.URL(url).port], "is in use"),
        (["--port", 70_000], "0 to 65535"),
        (["--runs", __file__], "not a folder"),
    ]:
        result = cli("serve", *arguments)
        assert (result.status, cause in result.err) == (2, True)


def test_serve_warns_when_others_can_reach_it(cli, monkeypatch):
    monkeypatch.setattr("plyforge.web.listening.is_exposed", lambda listener: True)
    monkeypatch.setattr("uvicorn.Server.run", lambda self, sockets: None)
    assert "no password" in cli("serve", "--port", 0).err


def test_serve_starts_on_loopback_and_stops_on_ctrl_c():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*PLYFORGE, "serve", "--port=0", "--runs=new"], **pipes) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert httpx.get(f"{url}api/v1/runs", trust_env=False).json()["runs"] == []
        finally:
            server.send_signal(signal.SIGINT)
        messages = server.communicate(timeout=60)[1]
    assert server.returncode == 130
    assert "Traceback" not in messages
    assert "Warning" not in messages
    assert "new does not exist yet" in messages


@pytest.mark.parametrize("name", ["%00", "%2e%2e/app.py", "x" * 5000, "js", "%ff"], ids=len)
def test_only_the_pages_files_are_served(client, url, name):
    for path in (f"{url}static/{name}", f"runs/{name}/metrics"):
        assert client.get(path).status_code == 404
