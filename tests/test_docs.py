"""The manual against the code. test_examples.py runs what is in its code blocks."""

import importlib
import re

import pytest
import typer

from plyforge.cli.main import app

from manual.pages import PAGES, ROOT, code_blocks

PACKAGE = ROOT / "src/plyforge"


def text_of(name):
    return (ROOT / name).read_text("utf-8")


def section(page, heading):
    return text_of(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def contents(package):
    """Its modules and folders, as the map in architecture.md writes them."""
    entries = (PACKAGE / package).glob("[a-z]*")
    return {
        f"{package}{entry.stem}{'/' * entry.is_dir()}"
        for entry in entries
        if entry.is_dir() or entry.suffix == ".py"
    }


def commands(group, *path):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, *path, name)
        else:
            yield " ".join((*path, name)), command


@pytest.mark.parametrize(
    "package", ["", ".records", ".tiles", ".tiles.kit", ".amazons", ".amazons.kit", ".envs"]
)
def test_every_public_name_is_documented(package):
    documented = set(re.findall(r"`(\w+)", section("docs/api.md", f"`plyforge{package}`")))
    if package == ".envs":
        pytest.importorskip("gymnasium")
    assert set(importlib.import_module(f"plyforge{package}").__all__) <= documented


def test_every_command_and_option_is_documented():
    """Among the common options, in its row, or on a page that the row links to or that runs it."""
    table, missing = text_of("docs/commands.md"), []
    common = section("docs/commands.md", "Common options")
    for name, command in commands(typer.main.get_command(app)):
        rows = " ".join(re.findall(rf"^\|[^|]*`{name}[ `].*", table, re.MULTILINE))
        assert rows, f"{name} has no row"
        linked = [f"docs/{page}" for page in re.findall(r"\]\(([\w-]+\.md)", rows)]
        running = [page for page in PAGES if f"plyforge {name}" in text_of(page)]
        texts = [common, rows, *map(text_of, linked + running)]
        mentioned = set(re.findall(r"--[\w-]+", " ".join(texts)))
        for option in command.params:
            flags = {*option.opts, *option.secondary_opts}
            if option.param_type_name == "option" and not flags & mentioned:
                missing.append(f"{name} {option.opts[0]}")
    assert not missing


def test_the_readme_lists_every_page():
    assert {page.name for page in PAGES[1:]} == set(
        re.findall(r"docs/(\S+\.md)", text_of(PAGES[0]))
    )


def test_the_map_matches_the_tree():
    mapped, package = set(), ""
    for line in code_blocks(ROOT / "docs/architecture.md")[0][1].splitlines():
        names = line.strip().split("  ")[0].split(", ")
        if line.startswith(" "):
            mapped |= {package + name for name in names}
        else:
            mapped.add(package := names[0])
    assert mapped == contents("") | contents("tiles/") | contents("amazons/") | contents("core/")


def test_the_source_files_that_pages_name_exist():
    named = set(re.findall(r"`([\w/]+/\w+\.py)`", " ".join(map(text_of, PAGES))))
    assert len(named) > 10
    folders = (ROOT / name for name in ("src", "tests", "benchmarks"))
    tree = [path.as_posix() for folder in folders for path in folder.rglob("*.py")]
    assert not [name for name in named if not any(path.endswith(f"/{name}") for path in tree)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(path).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
