"""Using the web app's page in a test."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

PATIENCE = 60_000  # milliseconds; a first use may have to compile


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def tab(page, name):
    page.locator(f"[data-tab={name}]").click()
    expect(page.locator(f"[data-tab={name}]")).to_have_attribute("aria-current", "page")
    expect(page.locator("main")).not_to_have_attribute("inert", "")


def shows(page, board):
    rows = ", ".join(" ".join(map(str, row)) for row in getattr(board, "rows", board))
    expect(page.locator(".tiles")).to_have_attribute("aria-label", f"Board: {rows}")


def figure(page, label):
    return page.locator(".figure", has_text=label).locator("strong")


def fen_of(page):
    return page.get_by_label("FEN", exact=True)


def squares(page, mark):
    found = page.locator(f"[data-marks~={mark}]")
    return set(found.evaluate_all("all => all.map(each => each.dataset.square)"))


def click_move(page, move):
    expect(page.locator("[data-marks~=movable]").first).to_be_attached()
    for square in str(move).replace("/", "-").split("-"):
        page.click(f"[data-square={square}]")


def choose_file(page, data, name="games"):
    page.locator("[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": data})


def paste(page, text):
    page.evaluate(
        """text => {
            const event = new Event("paste", {bubbles: true});
            event.clipboardData = {getData: () => text};
            document.body.dispatchEvent(event);
        }""",
        text,
    )


def downloaded(page):
    """The bytes that Download hands to the browser."""
    if page.context.browser.browser_type.name == "firefox":  # whose driver reports no download
        page.evaluate("""() => {
            window.file = new Promise(got => URL.createObjectURL = blob => (got(blob), "blob:"));
            HTMLAnchorElement.prototype.click = () => {};
        }""")
        press(page, "Download")
        return bytes(page.evaluate("async () => [...await (await file).bytes()]"))
    with page.expect_download() as download:
        press(page, "Download")
    return Path(download.value.path()).read_bytes()


def sent(route):
    return route.request.post_data_json or pytest.skip("the driver does not show what was sent")


class Held:
    """Requests to a route, each kept from the server until `release`."""

    def __init__(self, page, route):
        self.page, self.pattern, self.routes = page, f"**/{route}", []
        page.route(self.pattern, lambda each: self.routes.append(each))

    def wait(self, count=1):
        for _ in range(PATIENCE // 10):
            if len(self.routes) >= count:
                return self.routes[count - 1]
            self.page.wait_for_timeout(10)
        raise TimeoutError(self.pattern)

    def release(self):
        for route in self.routes:
            if not route.request.failure:
                route.continue_()
        self.page.unroute(self.pattern)
