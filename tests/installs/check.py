"""Install Plyforge with no extras in a fresh environment, and use it as a new user would.

`wheel` builds the working tree's sdist, and the wheel from that. `git` installs the last commit
from a git+file URL. This needs only the standard library, on Linux or macOS.
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import urllib.request
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LARGEST_DOWNLOAD, LARGEST_FILE = 100_000_000, 50_000_000
PATIENCE = 600  # seconds for one command
COMPILING = "Compiling for this CPU"
POSITION = "2 4 8 16/0 2 32 64/0 0 4 256/0 0 2 1024"
ONE_KERNEL = ("perft", "amazons", "--depth", "2")
# Root ignores the modes of files, unless it gives up the right to.
OBEYING_MODES = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


def require(condition, failure):
    if not condition:
        sys.exit(f"The install check failed: {failure}")


def run(*command, status=0, **options):
    words = [*map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE, **options)
    said = f"`{' '.join(words)}` ended with {done.returncode}.\n{done.stdout}{done.stderr}"
    require(done.returncode == status, said)
    return done


@contextlib.contextmanager
def step(title):
    began = time.perf_counter()
    yield
    print(f"ok  {title} ({time.perf_counter() - began:.0f} s)", flush=True)


def build(python, folder):
    tools = folder / "tools"
    run(python, "-m", "pip", "install", "--no-compile", "--target", tools, "build", "hatchling")
    arguments = ("--no-isolation", "--outdir", folder / "dist", ROOT)
    run(python, "-m", "build", *arguments, cwd=folder, env={**os.environ, "PYTHONPATH": str(tools)})
    (wheel,), (sdist,) = folder.glob("dist/*.whl"), folder.glob("dist/*.tar.gz")
    for archive in (wheel, sdist):
        size = archive.stat().st_size
        print(f"    {archive.name}: {size / 1e6:.1f} MB")
        require(size < LARGEST_DOWNLOAD, f"{archive.name} is too large.")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
        large = [each.filename for each in archive.infolist() if each.file_size >= LARGEST_FILE]
    require(not large, f"These files in the wheel are too large: {large}.")
    files = (path.relative_to(ROOT / "src") for path in ROOT.glob("src/**/*") if path.is_file())
    sources = {path.as_posix() for path in files if "__pycache__" not in path.parts}
    require(packed == sources, f"The wheel and src/ differ in {sorted(packed ^ sources)}.")
    with tarfile.open(sdist) as archive:
        parts = {part for name in archive.getnames() for part in name.split("/")}
    wanted = {"README.md", "LICENSE", "Makefile", "constraints.txt", "docs", "tests"}
    require(wanted <= parts, f"The sdist lacks {wanted - parts}.")
    require(
        not (junk := parts & {".venv", ".git", "__pycache__", "runs"}), f"The sdist has {junk}."
    )
    return wheel


class User:
    """Someone with an empty home folder, and none of our settings."""

    def __init__(self, install, home):
        self.install, self.home, self.work = install, home, home.with_name(f"{home.name} work")
        self.home.mkdir()
        self.work.mkdir()
        self.prefix = OBEYING_MODES if os.geteuid() == 0 else []
        bytecode = install.with_name("bytecode")  # only so that each start is quicker
        environment = {"PATH": os.defpath, "HOME": home, "PYTHONPYCACHEPREFIX": bytecode}
        self.options = {"cwd": self.work, "env": environment}
        self.compiled = False

    def run(self, program, *arguments, status=0):
        path = self.install / "bin" / program
        done = run(*self.prefix, path, *arguments, status=status, **self.options)
        self.compiled |= COMPILING in done.stderr
        return done

    def ask(self, *arguments):
        return json.loads(self.run("plyforge", *arguments, "--json").stdout)

    def require_unwritable(self, folder):
        refusal = self.run("python", "-c", f"open({str(folder / 'trial')!r}, 'w')", status=1)
        require("PermissionError" in refusal.stderr, f"{folder} should be read-only.")


@contextlib.contextmanager
def read_only(user, folder):
    run("chmod", "-R", "a-w", folder)
    try:
        user.require_unwritable(folder)
        yield
    finally:
        run("chmod", "-R", "u+w", folder)


def compile_cache(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.nb[ic]")}


def train_and_advise(user, name):
    model = f"{name}.safetensors"
    trained = user.ask("train", "td", "2584", "--games", 500, "--seed", 1, "--out", model)
    require(trained["games"] == 500, trained)
    tested = user.ask("eval", "2584", model, "--games", 100, "--seed", 1)
    require(tested["mean_score"] > 3000, f"It plays no better than at random: {tested}")
    slides = user.ask("advise", "2048", POSITION)
    require(slides["moves"][0]["value"] > 10_000, f"The bundled network is not in use: {slides}")
    moves = user.ask("advise", "amazons", "start", "--agent", "best:nodes=500")
    require(0 < moves["moves"][0]["value"] < 1, moves)
    return model


def plot(user, model):
    user.ask("plot", model, "--out", "curves.png")
    require((user.work / "curves.png").read_bytes().startswith(b"\x89PNG"), "There is no picture.")


def serve(user):
    command = [*user.prefix, user.install / "bin/plyforge", "serve", "--port", "0", "--no-open"]
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **user.options
    ) as server:
        watchdog = threading.Timer(PATIENCE, server.kill)
        watchdog.start()
        try:
            said = ""
            while "http://127.0.0.1" not in said:
                said += (line := server.stdout.readline())
                require(line, f"The server did not start.\n{said}")
            url = said.split()[-1]
            require(b"<title>Plyforge" in fetch(url).read(), "There is no page.")
            require(b"import" in fetch(f"{url}static/js/main.js").read(), "There is no script.")
            body = json.dumps({"game": "2048", "board": POSITION}).encode()
            headers = {"Content-Type": "application/json"}
            advice = json.load(
                fetch(urllib.request.Request(f"{url}api/v1/tiles/advise", body, headers))
            )
            require(advice["best"] in ("up", "right", "down", "left"), advice)
        finally:
            watchdog.cancel()
            server.terminate()


def use_everything(user, cache, elsewhere):
    """`cache` is where compiled code belongs, and `elsewhere` where it does not."""
    untouched = compile_cache(elsewhere)
    plot(user, train_and_advise(user, "first"))
    serve(user)
    kept = compile_cache(cache)
    require(user.compiled and kept, f"The first start kept no compiled code in {cache}.")
    require(compile_cache(elsewhere) == untouched, f"Compiled code went to {elsewhere}.")
    user.compiled = False
    train_and_advise(user, "second")
    require(not user.compiled and compile_cache(cache) == kept, "The second start compiled again.")


def ask_for_extras(user):
    attempts = {
        "ray": user.run("plyforge", "eval", "2048", "random", "--ray", "local", status=2),
        "zero": user.run("plyforge", "train", "alphazero", "amazons", status=2),
        "envs": user.run("python", "-c", "import plyforge.envs", status=1),
    }
    for extra, done in attempts.items():
        require(f'pip install ".[{extra}]"' in done.stderr, f"No command is named: {done.stderr}")


def check(source, quick, folder):
    install = folder / "environment"
    python = install / "bin/python"
    with step(f"install from the {source}"):
        venv.create(install, with_pip=True, symlinks=True)
        origin = build(python, folder) if source == "wheel" else f"git+{ROOT.as_uri()}"
        pins = ("--constraint", ROOT / "constraints.txt")
        run(python, "-m", "pip", "install", "--no-compile", *pins, origin, cwd=folder)
    guest, homeless, owner = (User(install, folder / name) for name in ("guest", "none", "owner"))
    with read_only(guest, install):
        with step("read-only: train, eval, plot, advise and serve, then compile nothing again"):
            bundled = Path(guest.ask("info")["bundled_folder"])
            require(bundled.is_relative_to(install), f"Plyforge came from {bundled}.")
            guest.require_unwritable(bundled)
            use_everything(guest, guest.home, install)
        with step("a missing extra names its install command"):
            ask_for_extras(guest)
        with step("the home folder is read-only too"), read_only(homeless, homeless.home):
            done = homeless.run("plyforge", *ONE_KERNEL)
            require("4,307,152" in done.stdout and "NUMBA_CACHE_DIR" in done.stderr, done)
            if not quick:
                plot(homeless, guest.work / "first.safetensors")
    with step("writable: " + ("one kernel" if quick else "the same")):
        if quick:
            require(
                owner.ask(*ONE_KERNEL)["nodes"] == 4307152 and compile_cache(install), "No cache."
            )
        else:
            use_everything(owner, install, owner.home)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=["wheel", "git"])
    parser.add_argument("--quick", action="store_true", help="run the whole job only read-only")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("The install check was stopped."))
    with tempfile.TemporaryDirectory(prefix="plyforge-") as folder:
        check(options.source, options.quick, Path(folder).resolve())


if __name__ == "__main__":
    main()
