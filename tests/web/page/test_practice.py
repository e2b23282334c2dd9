"""Endgame tables in the page: practice, the helper and the review."""

import pytest
from playwright.sync_api import expect

from plyforge import records, tiles

from pages import button, choose_file, figure, press, shows

TEXT = "16384,8192,4096,0/1024,2048,65536,0/32768,64,16,2/8,2,4,2"
BOARD = tiles.Board.parse("2048", TEXT)


@pytest.fixture(scope="module")
def exact():
    return tiles.endgame("2048", "x x x 0/x x x 0/x x 16 2/8 2 4 2", 64).chances


@pytest.fixture
def with_table(serving, tmp_path):
    tiles.endgame("2048", "PDF", 64, save=tmp_path / "mine.safetensors")
    with serving(tmp_path) as address:
        yield address


def slide(page, move):
    page.keyboard.press(f"Arrow{str(move).title()}")


def test_a_drill_needs_nothing_prepared_and_perfect_play_has_a_fit_of_one(page, url):
    page.goto(f"{url}#/practice")
    expect(page.locator(".headline")).to_contain_text("PDF to 128")
    expect(page.locator(".tile.locked")).to_have_count(8)
    expect(page.locator(".values")).to_be_hidden()
    page.get_by_label("Formation").select_option(label="44 to 32")
    expect(page.locator(".headline")).to_contain_text("44 to 32")
    page.keyboard.press("h")
    for made in range(1, 60):
        page.locator(".value.best").first.click()
        expect(figure(page, "Moves")).to_have_text(str(made))
        expect(page.locator(".rating")).to_have_text("Perfect")
        if page.locator(".ending").is_visible():
            break
    expect(page.locator(".ending")).to_contain_text("You made it")
    page.reload()
    expect(page.locator(".ending")).to_contain_text("You made it")
    expect(figure(page, "Fit")).to_have_text("1.0000")


def test_a_reviewed_position_is_practised_and_its_mistake_is_kept_until_mended(page, url, exact):
    best, *_, worst = exact
    page.goto(f"{url}#/review?game=2048&board={TEXT}&agent=greedy")
    press(page, "Practise it")
    expect(page.locator(".headline")).to_contain_text("PDF to 64")
    slide(page, "right")
    expect(page.locator("#toast")).to_contain_text("would move a large tile")
    slide(page, worst)
    expect(figure(page, "Fit")).to_have_text(f"{exact[worst] / exact[best]:.4f}")
    expect(page.locator(".verdict .best")).to_contain_text(f"{exact[best]:.4%}")
    page.keyboard.press("u")
    slide(page, best)
    expect(page.locator(".rating")).to_have_text("Perfect")
    page.reload()
    press(page, "Redo mistakes")
    expect(page.locator(".headline")).to_contain_text("You went wrong here")
    shows(page, BOARD)
    slide(page, best)
    expect(page.get_by_text("No mistakes to go through")).to_be_visible()
    expect(button(page, "Next mistake")).to_be_disabled()


def test_a_position_in_no_formation_is_graded_by_the_network(page, url):
    page.goto(f"{url}#/practice?board=2,4,8,0/0,2,0,0/0,0,0,0/0,0,2,0")
    expect(page.locator(".headline")).to_contain_text("Make 2048")
    slide(page, "left")
    expect(page.locator(".rating")).to_be_visible()


def test_a_saved_table_serves_practice_the_helper_and_the_review(page, with_table, exact):
    best, *_, worst = exact
    page.goto(f"{with_table}#/practice")
    page.get_by_label("Formation").select_option(label="PDF to 64 (mine)")
    expect(page.locator(".headline")).to_contain_text("Make 64")
    page.goto(f"{with_table}#/helper?board={TEXT}")
    expect(page.locator(".value.best")).to_contain_text(f"{str(best).title()}{exact[best]:.4%}")
    expect(page.locator(".outlook")).to_contain_text("your table of PDF to 64")
    page.get_by_text("Use my endgame tables").click()
    expect(page.locator(".value.best")).not_to_contain_text("%")
    expect(page.locator(".outlook")).not_to_contain_text("your table")
    page.goto(f"{with_table}#/review?game=2048&board={TEXT}&moves={str(worst)[0]}")
    expect(figure(page, "Goodness of fit")).to_have_text(f"{exact[worst] / exact[best]:.4f}")


def test_the_moves_before_a_fault_are_reviewed(page, url):
    tiles.evaluate("2048", "greedy", 1, seed=1, save="game.txt")
    first = records.read_game("game.txt")
    text = records.to_bytes([first], "text").decode().split("#")
    page.goto(f"{url}#/review")
    choose_file(page, "#".join([*text[:11], text[11][0] + "09", *text[12:]]).encode())
    expect(page.get_by_text("Game 1, move 11")).to_be_visible()
    expect(figure(page, "Move")).to_have_text("1 / 10")
