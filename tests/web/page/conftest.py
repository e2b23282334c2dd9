"""The page in a browser. These tests are skipped without Chromium, unless PLYFORGE_CHROMIUM names
it. PLYFORGE_FIREFOX names a Firefox to use instead; see docs/contributing.md."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pages import PATIENCE

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
FIREFOX = os.environ.get("PLYFORGE_FIREFOX")


@pytest.fixture(scope="module")  # while it lasts, Playwright keeps an event loop running
def browser():
    installed = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    found = FIREFOX or os.environ.get("PLYFORGE_CHROMIUM") or installed
    if not found:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        if FIREFOX:
            launched = playwright.firefox.launch(executable_path=found, channel="moz-firefox")
        else:
            launched = playwright.chromium.launch(executable_path=found, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """With empty storage. Any error in its console fails the test, but for a refused request."""
    errors, viewport = [], {"width": 1000, "height": 800}
    emulated = {} if FIREFOX else {"reduced_motion": "reduce", "has_touch": True}
    with browser.new_context(viewport=viewport, **emulated) as context:
        context.set_default_timeout(PATIENCE)
        opened = context.new_page()
        opened.on("console", lambda line: line.type == "error" and errors.append(line.text))
        opened.on("pageerror", lambda error: errors.append(error.stack))
        yield opened
    refusals = "Failed to load resource", "ApiError"  # Firefox logs even those that are handled
    assert [line for line in errors if not line.startswith(refusals)] == []


@pytest.fixture
def devtools(page):
    """Opens Chromium's own protocol, which can touch the screen and weigh the heap."""
    if FIREFOX:
        pytest.skip("needs Chromium")
    return lambda: page.context.new_cdp_session(page)
