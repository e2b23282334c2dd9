"""The keyboard, and small screens."""

import pytest
from playwright.sync_api import expect

from plyforge import amazons, tiles

from pages import Held, button, choose_file, fen_of, figure, press, sent, shows, tab

REVIEW = "review?game=2048&board=0,2,0/0,4,0/0,0,0&moves=l21r61d01&agent=greedy"
PHONES = [(340, 640), (390, 760), (640, 340), (844, 390)]
FAULTS = """() => {
    const faults = [], name = each => each.outerHTML.slice(0, 80);
    for (const each of document.querySelectorAll("body *:not(svg *, option, .unseen)")) {
        const box = each.getBoundingClientRect();
        if (!each.checkVisibility()) continue;
        if (box.right > innerWidth + 1 || box.left < -1) faults.push(`outside: ${name(each)}`);
        const isCut = each.scrollWidth > each.clientWidth + 1;
        if (isCut && each.matches(".headline *, .button, .swatch, a"))
            faults.push(`cut: ${name(each)}`);
        const isTarget = each.matches("a, button, select, summary, label, input:not(label *)");
        if (isTarget && !each.closest(".board") && Math.min(box.width, box.height) < 43.5)
            faults.push(`small: ${name(each)}`);
        if (each.matches(".board, .pager") && (box.bottom > innerHeight || box.top < 0))
            faults.push(`below the fold: ${name(each)}`);
    }
    return faults;
}"""


@pytest.mark.parametrize("by_keys", [False, True])
def test_space_and_enter_are_the_games_after_a_tab_is_chosen(page, url, by_keys):
    def choose(name):
        if by_keys:
            page.locator(f"[data-tab={name}]").press("Enter")
        else:
            tab(page, name)

    page.goto(f"{url}#/helper?board=0,2/0,4")
    expect(page.locator(".marker")).to_be_visible()
    choose("play")
    expect(button(page, "Watch")).to_be_visible()
    page.keyboard.press("Space")
    expect(button(page, "Pause")).to_be_visible()
    choose("helper")
    expect(page.locator(".marker")).to_be_visible()
    page.keyboard.press("Enter")
    expect(figure(page, "Moves")).to_have_text("1")


def test_the_amazons_board_lets_the_keyboard_go(page, url):
    page.goto(f"{url}#/amazons?size=6&agent=greedy&show=")
    expect(fen_of(page)).to_be_visible()
    for key in ("Escape", "Tab", "Space"):
        page.keyboard.press("ArrowUp")
        expect(page.locator(".squares :focus")).to_have_count(1)
        page.keyboard.press(key)
        expect(page.locator(".squares :focus")).to_have_count(0)
    expect(button(page, "Pause")).to_be_visible()


def test_the_tile_editor_stops_at_its_ends(page, url):
    page.goto(f"{url}#/helper?size=2x2")
    for face in ("2", "4", "8", "16", "131072"):
        press(page, face)
    shows(page, [[2, 4], [8, 131072]])
    page.keyboard.type("13107209")
    shows(page, [[2, 4], [8, 131072]])
    page.keyboard.type("+" * 30)
    shows(page, [[2, 4], [8, tiles.Game("2048").rules.faces[-1]]])


@pytest.mark.parametrize("you", ["white", "black"])
def test_pause_stops_either_sides_agent_at_once(page, url, you):
    searches = Held(page, "amazons/play")
    page.goto(
        f"{url}#/amazons?size=6&you={you}&white_agent=greedy&black_agent=random&show=&watch=1"
    )
    assert sent(searches.wait())["agent"] == "greedy"
    press(page, "Pause")
    expect(page.locator(".turn")).not_to_contain_text("thinking")
    page.reload()
    expect(page.locator(".turn")).to_contain_text("paused" if you == "black" else "Pick")
    assert len(searches.routes) == 1
    press(page, "Let it move" if you == "black" else "Watch")
    searches.wait(2)


@pytest.mark.usefixtures("devtools")
@pytest.mark.parametrize(
    "screen",
    [
        "play?size=5x5&values=1&board=2,0,0,0/0,0,0,0/0,0,0,0/0,0,0,4096&score=1234567",
        "helper?game=2584",
        "helper?board=0,2,0/0,4,0/0,0,0&moves=l21r",
        "amazons?show=chance,territory&you=black&paused=1&moves=d1-d7/g7,d10-d8/f6",
        "editor",
        "review",
        REVIEW,
        "training",
    ],
    ids=lambda screen: screen[:12],
)
def test_every_screen_fits_a_phone_upright_and_sideways(page, url, screen):
    page.goto(f"{url}#/{screen}")
    expect(page.locator(".layout, .training, .opener")).to_be_visible()
    for width, height in PHONES:
        page.set_viewport_size({"width": width, "height": height})
        assert (width, page.evaluate(FAULTS)) == (width, [])


@pytest.mark.usefixtures("devtools")
@pytest.mark.parametrize(("width", "height"), [(390, 760), (844, 390), (1200, 700)])
def test_the_pager_is_in_view_and_stays_put(page, url, width, height):
    games = [b"(;GM[18]PW[Ann];W[djddgd])", b"(;GM[18];W[djddgd];B[djddgd])"]
    games += [b"(;GM[18]PW[" + b"Long name " * 9 + b"];W[djddgd])"] * 2
    page.set_viewport_size({"width": width, "height": height})
    page.goto(f"{url}#/review")
    choose_file(page, b"".join(games))
    place = button(page, "Next game").bounding_box()
    assert place["y"] + place["height"] < height
    for number, taps in [("2", 1), ("4", 2)]:
        for _ in range(taps):
            page.touchscreen.tap(place["x"] + 5, place["y"] + 5)
        expect(page.get_by_label("Game number")).to_have_value(number)
        assert button(page, "Next game").bounding_box() == place


@pytest.mark.usefixtures("devtools")
def test_a_tap_on_the_graph_shows_that_move_beside_it(page, url):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{url}#/{REVIEW}")
    expect(page.locator("progress.done")).to_be_attached()
    page.locator(".chart").tap()
    expect(page.locator(".readout")).to_contain_text("Move 2: 4Played Right")


def test_rules_and_meanings_are_at_hand(page, url):
    page.goto(f"{url}#/amazons?size=6&show=territory")
    shares = amazons.territory(amazons.Position.start(6))
    expect(page.locator(".territory .white")).to_have_text(
        f"White is nearer {len(shares.owned('white'))}"
    )
    page.get_by_text("The rules of Amazons").click()
    expect(page.get_by_text("Whoever cannot move loses")).to_be_visible()
