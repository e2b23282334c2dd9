"""No input gives a 500, and every answer is as /openapi.json says."""

import os
import re
from pathlib import Path

import pytest
import schemathesis
from hypothesis import settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from plyforge.web.app import create_app
from plyforge.web.guard import Hosts

EXAMPLES = int(os.environ.get("PLYFORGE_API_EXAMPLES", 5))
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]

described = create_app(Path("runs"), Hosts()).openapi()
schema = schemathesis.openapi.from_dict(described)
schema.config.phases.coverage.enabled = "PLYFORGE_API_EXAMPLES" in os.environ


@schema.parametrize()
@settings(max_examples=EXAMPLES)
def test_any_request_gets_a_described_answer(case, url):
    body = case.body
    if (
        isinstance(body, dict)
        and "/amazons/" in case.path
        and case.path.endswith(("play", "advise"))
    ):
        body.setdefault("seconds", 1)
    if isinstance(body, dict) and type(body.get("seconds")) in (int, float):
        body["seconds"] = 0.01 if 0.01 < body["seconds"] <= 10 else body["seconds"]  # to be quick
    case.call_and_validate(base_url=url, checks=CHECKS, timeout=120)


@pytest.mark.parametrize("path", ["openapi.json", "static/js/main.js", ""])
def test_the_description_and_the_page_are_served(client, url, path):
    assert client.get(url + path).status_code == 200


def test_every_route_is_documented():
    page = (Path(__file__).parents[2] / "docs/web.md").read_text("utf-8")
    documented = set(re.findall(r"`(/[^`?]*)", page))
    assert {path.removeprefix("/api/v1") for path in described["paths"]} - documented == set()
