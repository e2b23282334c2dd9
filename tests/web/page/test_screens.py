"""Each screen's main path."""

import json
import re

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from plyforge import amazons, records, tiles

from pages import PATIENCE, downloaded, fen_of, figure, press, shows, squares
from support import POSITION

MARKUP = "<img src=x onerror=alert(1)>"


def test_2048_by_keys_and_swipes_with_undo_values_and_a_reload(page, url):
    board = tiles.Board.parse("2048", "2 2 4 4/0 0 0 0/0 0 0 0/8 8 0 0")
    page.emulate_media(reduced_motion="no-preference")
    page.goto(f"{url}#/play?board=2,2,4,4/0,0,0,0/0,0,0,0/8,8,0,0&spawner=evil")
    shows(page, board)
    page.keyboard.press("h")
    expect(page.locator(".value.best")).to_contain_text(str(tiles.advise(board).best).title())
    page.keyboard.press("ArrowLeft")
    expect(figure(page, "Score")).to_have_text("28")
    page.locator(".tile-frame").hover()
    page.mouse.down()
    page.mouse.move(300, 700)
    page.mouse.up()
    expect(figure(page, "Moves")).to_have_text("2")
    before = page.locator(".tiles").get_attribute("aria-label")
    page.reload()
    expect(page.locator(".tiles")).to_have_attribute("aria-label", before)
    page.keyboard.type("uu")
    shows(page, board)


def test_a_watched_game_of_2584_ends_and_is_reviewed(page, url):
    page.goto(f"{url}#/play?game=2584&size=2x2&agent=greedy&speed=8")
    press(page, "Watch")
    expect(page.get_by_text("Game over")).to_be_visible()
    score = figure(page, "Score").inner_text()
    press(page, "Review")
    expect(page.locator("progress.done")).to_be_attached()
    record = records.read_game(downloaded(page), game="2584", size="2x2")
    assert (record.final.is_over, str(record.score)) == (True, score)


def test_watching_flat_out_keeps_little_but_the_moves(page, devtools, url):
    def weighed_at(moves):
        page.keyboard.press("Space")
        page.wait_for_function(f"() => location.hash.length > 3 * {moves}")
        page.keyboard.press("Space")
        browser.send("HeapProfiler.collectGarbage")
        made = int(figure(page, "Moves").inner_text().replace(",", ""))
        nodes = browser.send("Memory.getDOMCounters")["nodes"]
        return np.array([made, nodes, browser.send("Runtime.getHeapUsage")["usedSize"]])

    page.goto(f"{url}#/play?size=5x5&agent=expectimax&depth=1&speed=8")
    expect(figure(page, "Moves")).to_have_text("0")
    browser = devtools()
    before = weighed_at(200)
    moves, nodes, heap = weighed_at(600) - before
    assert nodes < moves
    assert heap < 1000 * moves


def test_helper_mode_follows_a_game_elsewhere(page, url):
    board = tiles.Board.parse("2048", POSITION)
    page.goto(f"{url}#/helper")
    press(page, "64")
    page.keyboard.type("10")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("8")
    shows(page, tiles.Board("2048").place(0, 64).place(1, 1024).place(2, 8))
    page.get_by_label("A board as text").fill(str(board))
    press(page, "Read the board")
    best = tiles.advise(board).best
    expect(page.locator(f".marker.best.{best}")).to_be_visible()
    page.keyboard.press("Enter")
    after = board.slide(best)[0]
    shows(page, after)
    page.reload()
    expect(page.locator(".new-tile")).to_have_count(2 * len(after.empty_cells()))
    page.locator(".new-tile").last.click()
    following = after.place(after.empty_cells()[-1], 4)
    shows(page, following)
    expect(page.locator(f".marker.best.{tiles.advise(following).best}")).to_be_visible()


def test_a_tap_straight_after_a_swipe_counts_and_so_does_the_next_key(page, devtools, url):
    page.goto(f"{url}#/helper?board=0,2/0,4")
    expect(page.locator(".marker")).to_be_visible()
    screen = devtools()
    for kind, xs in [("Start", [400]), ("Move", [350]), ("Move", [250]), ("End", [])]:
        points = [{"x": x, "y": 300} for x in xs]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    late = []
    page.route("**/tiles/position", lambda route: late.append(route), times=1)
    page.locator(".new-tile").first.tap()
    for _ in range(PATIENCE // 10):
        if late:
            break
        page.wait_for_timeout(10)
    page.keyboard.press("ArrowRight")  # before the tap's answer comes
    late[0].continue_()
    shows(page, tiles.Board("2048", [[0, 4], [0, 4]]))


def test_amazons_in_three_clicks_to_the_end(page, url):
    page.goto(f"{url}#/amazons?size=4&you=black&agent=greedy&show=")
    status, fen = page.locator(".turn"), fen_of(page)
    expect(status).to_contain_text("Pick an amazon")
    while not (position := amazons.Position.parse(fen.input_value())).is_over:
        amazon, landing, arrow = move = position.legal_moves()[0]
        page.click(f"[data-square={amazon}]")
        page.click(f"[data-square={landing}]")
        assert squares(page, "target") == set(map(str, position.arrow_targets(amazon, landing)))
        page.keyboard.press("Escape")
        assert squares(page, "landing") == set(map(str, position.landings(amazon)))
        page.click(f"[data-square={landing}]")
        page.click(f"[data-square={arrow}]")
        expect(fen).not_to_have_value(position.fen)
        expect(status).to_contain_text(re.compile("Pick an amazon|wins"))
        assert str(move.arrow) in squares(page, "burnt")
    expect(status).to_contain_text(f"{position.winner.title()} wins")
    page.reload()
    expect(fen).to_have_value(position.fen)


@pytest.mark.parametrize(
    ("screen", "search", "keys"),
    [
        ("amazons?size=4&moves=b1-b2/b1&show=&agent=greedy", "amazons/play", "u "),
        ("play?board=2,2/0,0&moves=l11&watch=1&agent=greedy", "tiles/play", "u "),
        ("play?board=2,2/0,0&moves=l11&values=1&agent=greedy", "tiles/advise", "u"),
    ],
)
def test_undo_gives_up_a_search_so_that_the_next_need_not_wait(page, url, screen, search, keys):
    page.route(f"**/{search}", lambda route: None, times=1)  # the first is never answered
    with page.expect_request(f"**/{search}"):
        page.goto(f"{url}#/{screen}")
    with page.expect_response(f"**/{search}"):
        page.keyboard.type(keys[0])
        expect(page.get_by_role("button", name="Undo")).to_be_disabled()
        page.keyboard.type(keys[1:])
    expect(page.locator("#toast")).to_be_empty()


def test_the_editor_the_keyboard_and_the_analysis(page, url):
    page.goto(f"{url}#/editor?size=4&you=both&show=chance,moves,territory")
    fen = fen_of(page)
    fen.fill("3q/4/4/Q3 w")
    fen.press("Enter")
    expect(page.locator(".pieces .amazon")).to_have_count(2)
    page.click("[data-square=b2]")
    press(page, "Play it")
    position = amazons.Position.parse("3q/4/1x2/Q3 w")
    expect(page.locator(".arrows .best")).to_be_attached()
    assert squares(page, "white-owned") == set(map(str, amazons.territory(position).owned("white")))
    for key in ["ArrowUp", "Enter", "ArrowUp", "Enter", "ArrowUp", "Enter"]:
        page.keyboard.press(key)
    expect(fen).to_have_value(position.play("a1-a2/a3").fen)


def test_a_review_shows_names_as_text_and_plays_on(page, url):
    played = amazons.match("greedy", "random", 2, size=5, seed=1).records[0]
    record = amazons.Record(played.start, played.moves, MARKUP, "Bo", played.winner)
    file = {
        "name": "two.sgf",
        "mimeType": "text/plain",
        "buffer": records.to_bytes([played, record], "sgf"),
    }
    page.goto(f"{url}#/review")
    page.locator("[type=file]").set_input_files(file)
    page.get_by_label("Agent").select_option("greedy")
    press(page, "Next game")
    expect(page.locator(".headline")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0
    expect(page.get_by_label("Agent")).to_have_value("greedy")
    expect(page.locator("progress.done")).to_be_attached()
    assert records.read_game(downloaded(page)) == record
    page.locator(".worst button").first.click()
    worst = records.review(record, "greedy").worst(1)[0]
    expect(page.locator(".remark")).to_contain_text(f"played {worst.played}")
    press(page, "Play on from here")
    expect(fen_of(page)).to_have_value(worst.position.fen)


def test_training_curves_grow_and_a_checkpoint_plays(page, url, runs):
    def log(seconds, score):
        row = {"seconds": seconds, "games": seconds, "moves": seconds, "mean_score": score}
        with (runs / "live.metrics.jsonl").open("a") as file:
            print(json.dumps(row), file=file)

    log(1, 111)
    page.goto(f"{url}#/training")
    legend = page.locator(".card", has_text="Mean score").locator(".legend li")
    expect(legend).to_contain_text(["live111", "small"])
    log(2, 222)
    expect(legend.first).to_contain_text("222")
    page.get_by_label("Watch small").click()
    expect(page.get_by_label("Agent")).to_have_value("run:small")
    expect(figure(page, "Moves")).not_to_have_text("0")


def test_the_page_says_when_the_server_has_gone_and_then_carries_on(page, serving, runs):
    with serving(runs) as url:
        page.goto(f"{url}#/play?board=2,2/0,0")
        expect(figure(page, "Score")).to_have_text("0")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_text("The server has gone.")).to_be_visible()
    with serving(runs, httpx.URL(url).port):
        expect(figure(page, "Score")).to_have_text("4")
        expect(page.get_by_text("The server has gone.")).to_be_hidden()
        page.goto(f"{url}#/play?board=2,3/0,0")
        expect(page.get_by_text("2048 has no tile '3'")).to_be_visible()
