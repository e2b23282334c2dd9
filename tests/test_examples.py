"""Runs the manual's code and the scripts in examples/, in this process and on small budgets."""

import asyncio
import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import httpx
import nbformat
import pytest
from nbclient import NotebookClient

from plyforge.web.app import create_app
from plyforge.web.guard import Hosts

from manual.belongings import provide
from manual.budgets import shrink_budgets, with_short_clock
from manual.checks import check_command, check_python
from manual.pages import PAGES, ROOT, code_blocks, shell_commands

EXAMPLES = sorted(ROOT.glob("examples/*.py"))
# Their examples need a cluster. tests/cluster starts the only one.
ONLY_CHECKED = {"ray.md"}
# What some need beyond a plain install. `make test` installs it all.
LIBRARIES = {
    "alphazero.md": "torch",
    "environments.md": "pettingzoo",
    "compare_policy.py": "pettingzoo",
    "imitate_best.py": "torch",
    "own_network.py": "torch",
    "train_maskable_ppo.py": "sb3_contrib",
}


@pytest.fixture(autouse=True)
def _on_small_budgets(monkeypatch):
    shrink_budgets(monkeypatch)


def skip_without_its_library(path):
    if path.name in LIBRARIES:
        pytest.importorskip(LIBRARIES[path.name])


def can_run_unattended(words):
    """`play` and `engine` can: they end with their input."""
    needs_cluster = any(word.startswith("--ray") for word in words)
    return words[0] == "plyforge" and words[1] != "serve" and not needs_cluster


class Reader:
    """Follows one page from the top, in one folder and one Python session."""

    def __init__(self, cli, capsys):
        self.cli, self.capsys, self.names = cli, capsys, {"__name__": "__main__"}

    def follow(self, language, text):
        follow = {"python": self.python, "sh": self.sh, "console": self.console, "text": self.text}
        assert language in follow, f"Mark this block as one of {', '.join(follow)}:\n{text}"
        follow[language](text)

    def python(self, source):
        """A first line like `# mine.py` saves the block. `# -> TEXT` is a line that it prints."""
        if named := re.match(r"# (\w+\.py)\n", source):
            Path(named[1]).write_text(source, "utf-8")
        exec(source, self.names)
        printed = self.capsys.readouterr().out.splitlines()
        for line in re.findall(r"# -> (.*)", source):
            assert line in printed

    def sh(self, script):
        for words in shell_commands(script):
            if words[0] == "curl":
                self.curl(*words[1:])
            elif can_run_unattended(words):
                self.plyforge(words)
            else:
                check_command(*words)

    def console(self, transcript):
        command, _, shown = transcript.removeprefix("$ ").partition("\n")
        assert self.plyforge(shlex.split(command)) == shown

    def text(self, text):
        assert not re.search(r"^(\$ )?plyforge ", text, re.MULTILINE), (
            "Mark it sh, so that it runs."
        )

    def plyforge(self, words):
        assert words[0] == "plyforge"
        result = self.cli(*map(with_short_clock, words[1:]))
        assert result.status == 0, f"{shlex.join(words)}\n{result.err}"
        assert "forfeited" not in result.err
        return result.out

    def curl(self, address, flag, body):
        """The request goes to the app itself, through no socket."""
        assert flag == "--json"
        app = httpx.ASGITransport(create_app(Path("runs"), Hosts()))
        request = httpx.AsyncClient(transport=app).post(f"http://{address}", json=json.loads(body))
        answer = asyncio.run(request)
        assert answer.status_code == 200, answer.text


@pytest.fixture
def reader(cli, capsys):
    return Reader(cli, capsys)


@pytest.mark.parametrize("page", [*filter(code_blocks, PAGES)], ids=lambda page: page.name)
def test_a_page_can_be_followed(page, reader, monkeypatch):
    skip_without_its_library(page)
    provide(page, monkeypatch)
    for language, text in code_blocks(page):
        if page.name in ONLY_CHECKED and language == "python":
            check_python(text)
        elif page.name in ONLY_CHECKED and language == "sh":
            for words in shell_commands(text):
                check_command(*words)
        else:
            reader.follow(language, text)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs(example, monkeypatch, capsys):
    skip_without_its_library(example)
    monkeypatch.setattr(sys, "argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    printed = capsys.readouterr()
    assert printed.out
    assert not printed.err


def test_the_notebook_draws_what_it_shows(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", as_version=4)
    client, bars = NotebookClient(notebook, kernel_name="python3"), []
    update = client._update_display_id
    client._update_display_id = lambda id, message: (bars.append(message), update(id, message))
    client.execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    results = [output.data for output in outputs if output.output_type == "execute_result"]
    drawn = ["image/png" in data or "<table" in data.get("text/html", "") for data in results]
    assert drawn == [True] * 7
    assert any("<progress" in bar["content"]["data"].get("text/html", "") for bar in bars)
    assert not [output for output in outputs if output.output_type == "stream"]


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("sh", "plyforge eval 2048 greedy --gmaes 5", "--gmaes"),
        ("sh", "plyforge train td 2048 --time 5", "not a duration"),
        ("sh", "plyforge judge missing.bin", "missing.bin"),
        ("sh", "plyforge serve --prot 0", "--prot"),
        ("sh", "cd plyforge && make rnu", "rnu"),
        ("sh", "pip install '.[gpu]'", "gpu"),
        ("sh", "python benchmarks/agents.py --rewrite", "--rewrite"),
        ("sh", "wget somewhere", "a rule"),
        ("sh", "curl localhost:8048/api/v1/tiles/play --json {}", "game"),
        ("python", "print(1)  # -> 2", "'2'"),
        ("text", "plyforge info", "Mark it sh"),
        ("bash", "plyforge info", "Mark this block"),
    ],
)
def test_a_wrong_example_is_noticed(reader, language, text, complaint):
    with pytest.raises(Exception, match=complaint):
        reader.follow(language, text)


def test_a_wrong_call_is_noticed_without_running_it():
    check_python("from plyforge import tiles; tiles.evaluate('2048', games=10**9)")
    with pytest.raises(TypeError, match="gmaes"):
        check_python("from plyforge import tiles; tiles.evaluate('2048', gmaes=10**9)")
