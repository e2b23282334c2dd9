"""What a screen shows belongs to its position, its settings and its file."""

import json
import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from plyforge import amazons, records, tiles

from pages import Held, choose_file, click_move, downloaded, fen_of, paste, press, sent, shows
from support import POSITION

START = amazons.Position.start(6)
FIRST_MOVE = "b1-b4/d4"


def sgf(*names):
    games = [amazons.Record(START, START.play(FIRST_MOVE).moves, name, "Bo") for name in names]
    return records.to_bytes(games, "sgf")


@pytest.mark.parametrize("way", ["move", "undo", "load", "edit"])
def test_a_chance_to_win_clears_and_is_then_the_new_positions(page, url, way):
    page.goto(f"{url}#/amazons?size=6&you=both&moves={FIRST_MOVE}&show=chance,moves")
    white = page.locator(".chance b").first
    expect(white).to_contain_text("%")
    advice = Held(page, "amazons/advise")
    if way == "move":
        click_move(page, "b6-b5/b6")
    elif way == "undo":
        press(page, "Undo")
    elif way == "load":
        paste(page, "3q/2xx/4/Q3 w")
    else:
        press(page, "Edit")
        page.click("[data-square=c3]")
        press(page, "Play it")
    route = advice.wait()
    expect(white).not_to_contain_text("%")
    expect(page.locator(".candidates button, .arrows .move")).to_have_count(0)
    assert sent(route)["position"] == fen_of(page).input_value()
    route.fulfill(json={"moves": [{"move": "a1-a2/a3", "value": 0.25, "line": []}]})
    expect(white).to_have_text("75%" if way == "edit" else "25%")


@pytest.mark.parametrize(("screen", "keys"), [("helper", "uu"), ("play", "s")])
def test_advice_clears_when_the_board_changes(page, url, screen, keys):
    page.goto(f"{url}#/{screen}?board=0,2/0,4&moves=l11&values=1&agent=greedy")
    expect(page.locator(".value.best")).to_be_visible()
    Held(page, "tiles/advise")
    page.keyboard.type(keys)
    expect(page.locator(".values")).to_have_attribute("aria-busy", "true")
    expect(page.locator(".value.best, .marker")).to_have_count(0)
    assert not re.search(r"\d", page.locator(".values").inner_text())


def test_the_fen_field_agrees_with_the_board(page, url):
    page.goto(f"{url}#/editor?start=3q/4/4/Q3+w")
    fen_of(page).fill("not yet a FEN")
    press(page, "Usual start")
    expect(fen_of(page)).to_have_value(amazons.Position.start(4).fen)
    fen_of(page).fill("4/4")
    press(page, "Load this FEN")
    expect(page.locator("#toast")).not_to_be_empty()
    press(page, "Arrow")
    expect(fen_of(page)).to_have_value(amazons.Position.start(4).fen)
    press(page, "Undo")
    page.click("[data-square=b2]")
    expect(fen_of(page)).to_have_value("3q/4/1x2/Q3 w")


def test_a_game_names_those_who_played_it(page, url):
    page.goto(f"{url}#/amazons?size=6&agent=random&show=")
    click_move(page, FIRST_MOVE)
    expect(page.locator(".move-list button")).to_have_count(2)
    page.get_by_label("White’s agent").select_option("greedy")
    press(page, "Watch")
    expect(page.locator(".move-list button").nth(2)).to_be_visible()
    press(page, "Pause")
    page.get_by_label("Black’s agent").select_option("best")
    page.reload()
    press(page, "Review")
    expect(page.locator(".bar")).to_contain_text("Human and Greedy – Random")
    record = records.read_game(downloaded(page))
    assert (record.white, record.black) == ("Human and Greedy", "Random")


def test_the_pager_turns_the_record_that_is_shown(page, url):
    title = page.locator(".headline strong")
    page.goto(f"{url}#/review")
    page.get_by_label("A game as text").fill(sgf("Ann", "Amy").decode())
    press(page, "Read the game")
    expect(title).to_contain_text("Ann")
    paste(page, sgf("Cy", "Cal").decode())
    expect(title).to_contain_text("Cy")
    page.go_back()
    expect(title).to_contain_text("Ann")
    press(page, "Next game")
    expect(title).to_contain_text("Amy")
    page.get_by_label("Game number").fill("0")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_have_text("Choose a game from 1 to 1,000.")
    expect(page.get_by_label("Game number")).to_have_value("2")


def test_a_review_says_how_far_it_got(page, url):
    game = amazons.match("random", "random", 1, size=6, seed=1).records[0]
    state, count = page.locator(".review-state"), len(game.moves)
    reviews = Held(page, "amazons/review")
    moves = ",".join(map(str, game.moves))
    page.goto(f"{url}#/review?game=amazons&start={START.fen}&moves={moves}&agent=greedy")
    reviews.wait().continue_()
    reviews.wait(2).fulfill(status=422, json={"message": "No memory."})
    expect(state).to_contain_text(f"Stopped after 1 of {count} moves. No memory.")
    press(page, "Go on")
    assert sent(reviews.wait(3))["record"]["start"] == game.positions[1].fen
    press(page, "Stop")
    expect(state.locator("p")).to_have_text(f"Stopped after 1 of {count} moves.")
    expect(page.locator(".figure", has_text="so far")).to_have_count(2)
    page.unroute(reviews.pattern)
    press(page, "Go on")
    expect(state).to_be_hidden()
    expect(page.get_by_text("so far")).to_have_count(0)


def test_a_good_file_clears_the_error_of_a_bad_one(page, url):
    page.goto(f"{url}#/review")
    choose_file(page, b"A shopping list")
    expect(page.locator(".problem")).to_contain_text("holds no games")
    choose_file(page, sgf("Ann"))
    expect(page.locator(".headline")).to_contain_text("Ann")
    paste(page, "Another list")
    expect(page.locator("#toast")).to_contain_text("holds no games")
    paste(page, sgf("Cy").decode())
    expect(page.locator(".headline")).to_contain_text("Cy")
    assert page.locator("#toast").inner_text() == ""
    expect(page.locator(".problem")).to_have_count(0)


def test_a_forced_run_shows_its_own_curve_before_its_first_checkpoint(page, serving, tmp_path):
    small = {"out": tmp_path / "a.safetensors", "patterns": "0123", "threads": 1}
    tiles.train_td("2048", games=100, **small)
    old = {"seconds": 900, "games": 1, "moves": 1, "mean_score": 777_777}
    (tmp_path / "a.metrics.jsonl").write_text(json.dumps(old) + "\n")
    legend = page.locator(".card", has_text="Mean score").locator(".legend li")

    def look(_):
        draft = tmp_path / ".a.draft.metrics.jsonl"
        if re.search(r'"mean_score": \d', draft.read_text()):
            expect(legend).not_to_contain_text("777,777")
            expect(page.locator(".live")).to_be_visible()
            expect(page.get_by_label("Watch a")).to_be_hidden()
            raise InterruptedError

    with serving(tmp_path) as url:
        page.goto(f"{url}#/training")
        expect(legend).to_contain_text("777,777")
        with pytest.raises(InterruptedError):
            tiles.train_td("2048", time="20s", force=True, progress=look, **small)
        expect(page.get_by_label("Watch a")).to_be_visible()
    assert not [*tmp_path.glob(".a.draft*")]


def test_training_keeps_its_ticks_and_gives_each_run_a_colour(page, serving, tmp_path):
    def log(name):
        row = {"seconds": 1, "games": 1, "moves": 1, "mean_score": 1}
        (folder / f"{name}.metrics.jsonl").write_text(json.dumps(row) + "\n")

    folder, ticked = tmp_path / "my runs", page.locator(".runs li:has(:checked) b")
    with serving(folder) as url:
        page.goto(f"{url}#/training?runs=gone")
        out = shlex.split(page.locator(".empty code").inner_text())[-1]
        assert Path(out).parent == folder
        folder.mkdir()
        log("first")
        expect(ticked).to_have_text(["first"])
        for number in range(11):
            log(number)
        expect(page.locator(".runs li")).to_have_count(12)
        expect(ticked).to_have_text(["first"])
        for box in page.locator(".runs input").all():
            box.check()
        card = page.locator(".card", has_text="Mean score")
        expect(card.locator(".legend svg")).to_have_count(12)
        # Found and read in one step, since every poll draws the legend again.
        colours = card.evaluate(
            """card => [...card.querySelectorAll(".legend svg")]
                .map(each => getComputedStyle(each).color)"""
        )
        assert len({*colours}) == 12


@pytest.mark.parametrize(
    ("screen", "text", "message", "way_out", "title"),
    [
        ("helper", START.fen, "That is a position of Amazons.", "Open in Amazons", "Amazons"),
        ("helper", "1 2/3 0", "It is a tile of 2584", "Open as 2584", "Helper"),
        ("amazons", POSITION, "That is a board of 2048.", "Open as 2048", "Helper"),
        ("review", POSITION, "That is a board of 2048.", "Open as 2048", "Helper"),
    ],
)
def test_a_paste_for_another_screen_is_named(page, url, screen, text, message, way_out, title):
    page.goto(f"{url}#/{screen}")
    expect(page.locator("h1")).to_be_attached()
    paste(page, text)
    expect(page.get_by_text(re.compile(message))).to_be_visible()
    press(page, way_out)
    expect(page.locator("h1")).to_have_text(title)
    expect(page.locator(".marker, [data-marks~=movable]").first).to_be_attached()


def test_messages_are_in_the_pages_terms(page, url):
    page.goto(f"{url}#/amazons?size=99")
    expect(page.locator(".empty p")).to_have_text("The board's size must be at most 10.")
    page.goto(f"{url}#/helper?board=2,2/0,0&seconds=11")
    expect(page.locator("#toast")).to_contain_text("The most is 10 s.")
    paste(page, "2 " * 6000)
    expect(page.locator("#toast")).to_have_text("The board is over 10,000 characters long.")
    paste(page, "0 1/6 7")
    expect(page.locator("#toast")).to_contain_text("Write each tile's face")
    paste(page, "2 0 0\n0 4 0\n0 0 8")
    shows(page, [[2, 0, 0], [0, 4, 0], [0, 0, 8]])
    expect(page.locator("#toast")).not_to_contain_text("face")
