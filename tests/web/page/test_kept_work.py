"""No game is lost."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from plyforge import amazons, records, tiles

from pages import (
    Held,
    button,
    choose_file,
    click_move,
    downloaded,
    fen_of,
    figure,
    paste,
    press,
    shows,
    tab,
)

SIX = amazons.Position.start(6)
GAME = "amazons?size=6&you=both&show=&moves=b1-b4/d4,b6-b5/b6"
PLAYED = SIX.play("b1-b4/d4").play("b6-b5/b6")
FOLLOWED = "helper?board=0,2,0/0,4,0/0,0,0&moves=l21r61"
NOW = [[0, 0, 4], [0, 0, 4], [2, 0, 0]]


def test_the_helpers_editor_can_be_undone_and_cancelled(page, url):
    page.goto(f"{url}#/{FOLLOWED}")
    for way_in in ("Edit", "New board"):
        press(page, way_in)
        press(page, "Clear the board")
        press(page, "64")
        page.get_by_label("Board", exact=True).select_option("2x2")
        shows(page, [[64, 0], [0, 0]])
        press(page, "Undo")
        shows(page, [[64, 0, 0], [0, 0, 0], [0, 0, 0]])
        page.reload()
        press(page, "Cancel")
        shows(page, NOW)
        expect(figure(page, "Moves")).to_have_text("2")


@pytest.mark.parametrize(
    ("cell", "face", "rows", "games"),
    [
        ("row 3, column 1", "4", [[0, 0, 4], [0, 0, 4], [4, 0, 0]], 1),
        ("row 1, column 3", "64", [[0, 0, 64], [0, 0, 4], [2, 0, 0]], 2),
    ],
    ids=["the new tile", "an older tile"],
)
def test_a_corrected_tile_keeps_the_history(page, url, cell, face, rows, games):
    page.goto(f"{url}#/{FOLLOWED}&agent=greedy")
    press(page, "Edit")
    press(page, cell)
    press(page, face)
    press(page, "Get advice")
    expect(figure(page, "Moves")).to_have_text("2")
    page.keyboard.press("ArrowLeft")
    expect(figure(page, "Moves")).to_have_text("3")
    page.reload()
    press(page, "Review")
    expect(page.locator("progress.done")).to_have_js_property("value", 3)
    parts = [*records.read(downloaded(page))]
    assert (len(parts), sum(len(part.moves) for part in parts)) == (games, 3)
    assert parts[-1].boards[-2].rows == rows
    page.go_back()
    press(page, "Undo")
    shows(page, rows)
    page.keyboard.type("u" * (games + 3))
    shows(page, [[0, 2, 0], [0, 4, 0], [0, 0, 0]])


def test_the_amazons_editor_can_be_undone_and_cancelled(page, url):
    page.goto(f"{url}#/{GAME}")
    press(page, "Edit")
    press(page, "Clear")
    page.get_by_role("combobox", name="Board").select_option("8")
    expect(fen_of(page)).to_have_value(amazons.Position.start(8).fen)
    press(page, "Undo")
    press(page, "Undo")
    expect(fen_of(page)).to_have_value(PLAYED.fen)
    page.click("[data-square=c3]")
    press(page, "Cancel")
    expect(page.locator(".move-list button")).to_have_count(2)
    press(page, "Edit")
    page.click("[data-square=c3]")
    press(page, "Play it")
    press(page, "Bring back")
    expect(page.locator(".move-list button")).to_have_count(2)


def test_an_arrow_after_a_menu_moves_the_game_and_a_replaced_game_comes_back(page, url):
    page.goto(f"{url}#/play?board=2,2/0,0&moves=l11")
    menu = page.get_by_label("Board", exact=True)
    menu.focus()
    menu.select_option("3x3")
    expect(page.locator(".cell")).to_have_count(9)
    expect(menu).to_be_focused()
    for key in ("ArrowDown", "ArrowUp"):
        page.keyboard.press(key)
    expect(figure(page, "Moves")).not_to_have_text("0")
    expect(menu).to_have_value("3x3")
    press(page, "New game")
    expect(figure(page, "Moves")).to_have_text("0")
    page.reload()
    press(page, "Undo")
    expect(figure(page, "Moves")).not_to_have_text("0")
    for _ in range(int(figure(page, "Moves").inner_text()) + 1):
        press(page, "Undo")
    expect(menu).to_have_value("3x3")  # a run of presses stops at the start
    press(page, "Bring back the one before")
    shows(page, [[4, 2], [0, 0]])


def test_each_screens_game_outlasts_a_reload_and_its_window(page, url):
    page.goto(f"{url}#/{GAME}")
    expect(fen_of(page)).to_have_value(PLAYED.fen)
    page.goto(f"{url}#/play?board=2,2/0,0&moves=l11")
    shows(page, [[4, 2], [0, 0]])
    page.reload()
    other = page.context.new_page()
    other.goto(url)
    for each in (other, page):
        shows(each, [[4, 2], [0, 0]])
        tab(each, "amazons")
        expect(fen_of(each)).to_have_value(PLAYED.fen)
        each.close()


def test_a_reload_after_quick_moves_loses_none(page, url):
    page.goto(f"{url}#/play?size=5x5")
    expect(figure(page, "Moves")).to_have_text("0")
    page.keyboard.type("asdw" * 10 + "u")
    press(page, "Review")  # which waits for them all
    expect(page.locator("h1")).to_have_text("Review")
    page.go_back()
    moves = int(figure(page, "Moves").inner_text())
    page.keyboard.type("u" * 25)
    expect(figure(page, "Moves")).to_have_text(str(moves - 25))
    page.reload()
    expect(figure(page, "Moves")).to_have_text(str(moves - 25))


@pytest.mark.parametrize("screen", ["play", "helper", "amazons"])
def test_undo_before_a_move_is_answered_takes_it_back(page, url, screen):
    moves = Held(page, "*/move")
    page.goto(f"{url}#/{screen}?board=2,2/0,0&size=6&agent=greedy&show=")
    expect(button(page, "Undo")).to_be_disabled()
    if screen == "amazons":
        click_move(page, "b1-b4/d4")
    else:
        page.keyboard.press("ArrowLeft")
    moves.wait()
    press(page, "Undo")
    with page.expect_response("**/move"):
        moves.release()
    expect(button(page, "Undo")).to_be_disabled()
    expect(button(page, "Review")).to_be_disabled()
    expect(page).not_to_have_url(re.compile("moves="))


@pytest.mark.parametrize("address", ["play?board=2,2/0,0&moves=l11", FOLLOWED, GAME])
def test_undo_needs_no_server(page, url, address):
    page.goto(f"{url}#/{address}")
    expect(button(page, "Review")).to_be_enabled()
    page.route("**/api/**", lambda route: route.abort())
    page.keyboard.type("uuuu")
    expect(button(page, "Review")).to_be_disabled()
    expect(page).not_to_have_url(re.compile("moves="))


def test_undo_drops_the_moves_that_wait_for_the_server(page, url):
    page.goto(f"{url}#/play?board=2,2/0,0&moves=l11")
    expect(figure(page, "Moves")).to_have_text("1")
    heartbeat = Held(page, "about").wait()
    page.route("**/api/**", lambda route: route.abort())
    page.keyboard.type("sa")
    expect(page.locator("#gone")).to_be_visible()
    Held(page, "about").wait()  # the move's own look for the server
    with page.expect_request_finished():
        heartbeat.continue_()  # a late answer, from before the server went
    page.keyboard.type("uu")
    shows(page, [[2, 2], [0, 0]])
    expect(page.locator("#gone")).to_be_visible()
    press(page, "New game")
    expect(page.locator(".tiles")).to_be_hidden()  # for the address is no longer this game's


def test_pasted_moves_stay_moves(page, url):
    page.goto(f"{url}#/amazons?you=both&show=")
    expect(fen_of(page)).to_be_visible()
    paste(page, "1. d1-d7/g7 d10-d8/f6")
    expect(page.locator(".move-list button")).to_have_count(2)


@pytest.mark.parametrize(("game", "size"), [("2048", "3x3"), ("2584", "2x5"), ("2048", "5x5")])
def test_a_game_on_any_board_is_downloaded_whole(page, url, game, size):
    page.goto(f"{url}#/play?game={game}&size={size}")
    expect(figure(page, "Moves")).to_have_text("0")
    page.keyboard.type("asdw")
    expect(button(page, "Review")).to_be_enabled()
    press(page, "Review")
    file = downloaded(page)
    record = records.read_game(file)
    assert (record.game, record.player) == (tiles.Game(game, size), "Human")
    verdict = records.judge(file)
    assert (verdict.game, verdict.moves) == (game, len(record.moves))
    assert [problem.move for problem in verdict.problems] == [verdict.moves + 1]  # it is unfinished
    press(page, "Open another")
    choose_file(page, file)
    press(page, "Last position")
    shows(page, record.final)


def test_a_download_keeps_all_that_its_file_had(page, url):
    Path("a.txt").write_text(
        "(;FF[4]EV[cup]PB[Ann]PW[Bo]SO[http://www.littlegolem.com]BR[1900]"
        f";W[d1-d7/g7]C[{'good ' * 1000}];B[d10-d8/f6])"
    )
    tiles.evaluate("2048", "random", 1, seed=5, save="a.jsonl")
    for name, format in [("a.txt", "little-golem"), ("a.jsonl", "jsonl")]:
        records.convert(name, "converted", to=format, force=True)
        page.goto(f"{url}#/review")
        choose_file(page, Path(name).read_bytes())
        expect(button(page, "Download")).to_be_visible()
        page.reload()
        page.get_by_label("Format").select_option(format)
        assert downloaded(page) == Path("converted").read_bytes()
    page.get_by_label("Format").select_option("text")
    downloaded(page)
    expect(page.locator("#toast")).to_contain_text("no place for: seeds")


def test_playing_on_keeps_the_opponent_and_back_keeps_the_review(page, url):
    page.goto(f"{url}#/{GAME.replace('both', 'white')}&black_agent=greedy")
    press(page, "Review")
    page.get_by_label("Agent", exact=True).select_option("greedy")
    expect(page.locator("progress.done")).to_be_attached()
    reviews = Held(page, "amazons/review")
    press(page, "Play on from here")
    expect(page.get_by_label("Black’s agent")).to_have_value("greedy")
    expect(fen_of(page)).to_have_value(SIX.fen)
    page.go_back()
    expect(page.locator("progress.done")).to_be_attached()
    assert reviews.routes == []
    page.go_back()
    expect(fen_of(page)).to_have_value(PLAYED.fen)


def test_the_move_list_shows_any_position_and_loses_no_later_move(page, url):
    page.goto(f"{url}#/{GAME}")
    listed = page.locator(".move-list button")
    listed.first.click()
    expect(fen_of(page)).to_have_value(SIX.play("b1-b4/d4").fen)
    page.reload()
    expect(listed).to_have_text(["1. b1-b4/d4", "2. b6-b5/b6"])
    click_move(page, "e6-e5/e6")
    expect(listed).to_have_text(["1. b1-b4/d4", "2. e6-e5/e6"])
    press(page, "Bring back")
    expect(listed).to_have_text(["1. b1-b4/d4", "2. b6-b5/b6"])
    press(page, "Undo")  # which only leads back to the end
    expect(fen_of(page)).to_have_value(PLAYED.fen)
