"""Botzone's Local AI: playing on the site from this machine, by long polling.

Whoever has the address can play in its owner's name, so no message may quote it.
"""

import http.client
import json
import re
import time
import urllib.parse
from collections.abc import Callable
from dataclasses import dataclass

from plyforge.amazons.formats import botzone
from plyforge.amazons.players import Agent
from plyforge.amazons.protocols.clock import ClockedAgent
from plyforge.amazons.protocols.sessions import BotzoneSession
from plyforge.core.errors import InputError, PlyforgeError
from plyforge.core.hooks import call
from plyforge.core.jsontext import parse_json
from plyforge.core.notices import notify

LOCAL_AI = "localai"
ADDRESS_VARIABLE = "PLYFORGE_BOTZONE_ADDRESS"

_RETRY_SECONDS = 5.0
_LONGEST_WAIT = 300.0  # seconds, after which a silent connection counts as dropped
_LARGEST_NEWS = 1 << 20
_MOST_MATCHES = 16
_MATCH_ID = re.compile(r"[\w-]{1,100}", re.ASCII)


@dataclass
class _Match:
    agent: Agent
    player: ClockedAgent
    session: BotzoneSession
    request: str = ""  # the last one, and its answer
    answer: str = ""


class LocalAi:
    """`new_player` gives each match an agent of its own."""

    def __init__(self, address: str, new_player: Callable[[], tuple[Agent, ClockedAgent]]) -> None:
        self._address, self._new_player = _parsed(address), new_player
        self._matches: dict[str, _Match] = {}
        self._unsent: dict[str, str] = {}  # answers, by match

    def run(self) -> None:
        """Until Ctrl-C."""
        try:
            while True:
                self.poll()
        finally:
            for name in [*self._matches]:
                self._end(name)

    def poll(self) -> None:
        """Send the answers so far, wait for news, and work out the next answers."""
        try:
            requests, ended = _read_news(self._fetch())
        except (OSError, http.client.HTTPException, InputError) as error:
            # Another library's message may hold the address.
            cause = error.cause if isinstance(error, InputError) else type(error).__name__
            notify(f"No news from Botzone ({cause}). Trying again in {_RETRY_SECONDS:g} s.")
            time.sleep(_RETRY_SECONDS)
            return
        self._unsent.clear()
        for name in ended:
            self._end(name)
        # A request may just have missed this poll, and then waits for all of these searches.
        live = len(self._matches.keys() | requests.keys())
        for name, request in requests.items():
            try:
                self._unsent[name] = self._answer(name, request, live)
            except PlyforgeError as error:  # the other matches go on
                notify(f"Cannot answer in match {name}: {error}")

    def _fetch(self) -> str:
        address = self._address
        kind = (
            http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        )
        connection = kind(address.hostname or "", address.port, timeout=_LONGEST_WAIT)
        try:
            headers = {f"X-Match-{name}": answer for name, answer in self._unsent.items()}
            target = address._replace(scheme="", netloc="", fragment="").geturl()
            connection.request("GET", target or "/", headers=headers)
            response = connection.getresponse()
            if response.status != http.client.OK:
                raise InputError(f"status {response.status}")
            return response.read(_LARGEST_NEWS).decode(errors="replace")
        finally:
            connection.close()

    def _answer(self, name: str, request: str, sharers: int) -> str:
        match = self._matches.pop(name, None)
        if match is None:
            if len(self._matches) == _MOST_MATCHES:  # the end of the quietest was missed
                self._end(next(iter(self._matches)))
            agent, player = self._new_player()
            match = _Match(agent, player, BotzoneSession(player))
            notify(f"Match {name} has begun.")
        self._matches[name] = match
        if request != match.request:  # or else the site did not get the answer
            match.player.sharers = sharers
            if not (lines := match.session.respond(request)):
                raise InputError("its request is not a move.")
            is_json = botzone.form_of(lines[0]) == botzone.JSON
            match.answer = json.dumps(parse_json(lines[0])["response"]) if is_json else lines[0]
            match.request = request
        return match.answer

    def _end(self, name: str) -> None:
        if match := self._matches.pop(name, None):
            # A user's object may be the agent of every match.
            if all(other.agent is not match.agent for other in self._matches.values()):
                call(match.agent, "close")
            notify(f"Match {name} has ended.")


def _parsed(address: str) -> urllib.parse.SplitResult:
    try:
        parts = urllib.parse.urlsplit(address.strip())
        is_plain = re.fullmatch(r"[!-~]+", address.strip()) and parts.port != 0
        if is_plain and parts.scheme in ("http", "https") and parts.hostname:
            parts.hostname.encode("idna")
            return parts
    except ValueError:
        pass
    raise InputError(
        "The Local AI address is not a web address.",
        f"Copy it from Botzone into {ADDRESS_VARIABLE}, or into a file for --address-file.",
    )


def _read_news(text: str) -> tuple[dict[str, str], list[str]]:
    """The new requests, by match; and the matches that have ended."""
    head, *lines = [line.strip() for line in text.strip().splitlines()] or [""]
    counts = re.fullmatch(r"([0-9]{1,4})\s+([0-9]{1,4})", head)
    asked, ended = map(int, counts.groups()) if counts else (0, 0)
    names = [*lines[: 2 * asked : 2], *(line.split(" ")[0] for line in lines[2 * asked :])]
    if not counts or len(lines) != 2 * asked + ended or not all(map(_MATCH_ID.fullmatch, names)):
        raise InputError("its answer is cut short, or not of this protocol")
    return dict(zip(names, lines[1 : 2 * asked : 2], strict=False)), names[asked:]
