"""Botzone's Local AI, against a stand-in for the site on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from plyforge.amazons import Position
from plyforge.amazons.formats import botzone
from plyforge.amazons.protocols import localai

SECRET = "s3cret-key"


class Site(HTTPServer):
    """It plays the first legal move in two matches. Each of `faults` spoils one poll."""

    def __init__(self, faults):
        super().__init__(("127.0.0.1", 0), Handler)
        self.faults, self.paths, self.finished = faults, set(), {}
        second = Position.start(8).play("a3-a5/d2")
        self.matches = {"5e0aF1": Position.start(8), "5e0aF2": second}

    def news(self, headers):
        ended = []
        for name, position in [*self.matches.items()]:
            if answer := dict(headers.items()).get(f"X-Match-{name}"):
                move = botzone.read_fields(json.loads(answer))
                if move in position.moves:  # sent again
                    continue
                position = position.play(move)
                for reply in position.legal_moves()[:1]:
                    position = position.play(reply)
                self.matches[name] = position
            if position.is_over:
                ended.append(f"{name} 0 2 2 0")
                self.finished[name] = self.matches.pop(name)
        lines = [f"{len(self.matches)} {len(ended)}"]
        for name, position in self.matches.items():
            lines += [name, botzone.write_turn((None, *position.moves)[-1], botzone.JSON)]
        return "\n".join([*lines, *ended, ""])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.paths.add(self.path)
        fault = site.faults.pop(0) if site.faults else None
        if fault == "drop before":
            return
        news = site.news({} if fault == "lose answers" else self.headers)
        if fault != "drop after":
            self.send_response(502 if fault == "status" else 200)
            self.end_headers()
            self.wfile.write((f"<p>{self.path}" if fault == "junk" else news).encode())

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("way", ["environment", "file"])
def test_it_plays_several_matches_through_dropped_connections(cli, monkeypatch, way):
    faults = ["drop before", None, "drop after", None, "lose answers", "status", "junk", None]
    with Site([*faults, "drop before"]) as site:

        def poll(self, poll=localai.LocalAi.poll):
            if not site.matches:
                raise KeyboardInterrupt
            answering = threading.Thread(target=site.handle_request, daemon=True)
            answering.start()
            poll(self)
            answering.join()

        monkeypatch.setattr(localai.LocalAi, "poll", poll)
        monkeypatch.setattr(localai, "_RETRY_SECONDS", 0)
        address = f"http://127.0.0.1:{site.server_port}/api/{SECRET}/localai"
        Path("address").write_text(f"{address}\r\n", "utf-8-sig")
        monkeypatch.setenv(localai.ADDRESS_VARIABLE, address if way == "environment" else "")
        named = ["--address-file=address"] if way == "file" else []
        result = cli("engine", "amazons", "--protocol=localai", "--agent=greedy", *named)
    assert (len(site.finished), site.paths) == (2, {f"/api/{SECRET}/localai"})
    assert (result.status, result.err.count("No news"), result.err.count("has ended")) == (
        130,
        3,
        2,
    )
    assert "Cannot answer" not in result.err
    assert SECRET not in result.out + result.err


@pytest.mark.parametrize(
    "address", ["", SECRET, f"ftp://localhost/{SECRET}", f"http://localhost:{SECRET}"]
)
def test_a_bad_address_is_refused_and_not_shown(cli, monkeypatch, address):
    monkeypatch.setenv(localai.ADDRESS_VARIABLE, address)
    for more in ([], ["--address-file", SECRET]):
        result = cli("engine", "amazons", "--protocol=localai", *more)
        assert (result.status, SECRET in result.err) == (2, False)
