"""Use Plyforge on another system, under emulation: python tests/systems/check.py windows|arm FOLDER

It needs Linux on x86-64, micromamba, and `wine` with MinGW's binutils, or `qemu-aarch64-static`.
FOLDER, outside the checkout, gets that system's Python from conda-forge and its wheels, and serves
later runs too. Any further arguments go to pytest there, in place of the usual checks.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
import tomllib
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTHON = "3.11"  # later ones ask Windows for things that Wine 8 lacks
TEST_TOOLS = ("pytest", "hypothesis", "httpx", "scipy", "gymnasium", "pettingzoo")
POSITION = "2 4 8 16/0 2 32 64/0 0 4 256/0 0 2 1024"


def run(*command, **options):
    print("$", *command, flush=True)
    return subprocess.run([*map(str, command)], check=True, **options)


def create(prefix, platform, *packages):
    if not (prefix / "conda-meta").exists():
        known = {**os.environ, "CONDA_OVERRIDE_GLIBC": "2.28", "CONDA_OVERRIDE_WIN": "10"}
        where = "--prefix", prefix, "--platform", platform, "--channel", "conda-forge"
        run("micromamba", "create", "--yes", "--quiet", "--no-pyc", *where, *packages, env=known)


def download(folder, platforms, *more):
    """The wheels for another platform, and Plyforge's own."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pip, tags = (sys.executable, "-m", "pip", "--quiet"), [f"--platform={p}" for p in platforms]
    shutil.rmtree(folder, ignore_errors=True)
    run(*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    target = f"--python-version={PYTHON}", "--only-binary=:all:", *tags
    wanted = *project["dependencies"], *TEST_TOOLS, *more
    run(*pip, "download", *target, "--dest", folder, "-c", ROOT / "constraints.txt", *wanted)
    return next(folder.glob("plyforge-*.whl"))


class Windows:
    def __init__(self, folder):
        self.folder = folder
        os.environ.update(WINEPREFIX=str(folder / "wine"), WINEDEBUG="-all")
        os.environ["WINEDLLOVERRIDES"] = "ucrtbase=n,b"  # NumPy needs conda-forge's
        if not sys.stdout.isatty():  # under Wine, Python cannot write to a redirected file
            self.relay = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
            for descriptor in (1, 2):
                os.dup2(self.relay.stdin.fileno(), descriptor)
        create(folder / "python", "win-64", f"python={PYTHON}")
        self.python = "wine", folder / "venv/Scripts/python.exe"

    def install(self):
        """As the README tells users to, but from a folder of wheels."""
        wheel = download(self.folder / "wheels", ["win_amd64"], "colorama")
        os.environ["WINEPATH"] = "Z:" + str(self.folder / "python/Library/bin").replace("/", "\\")
        if not self.python[1].exists():
            run("wine", self.folder / "python/python.exe", "-m", "venv", "venv", cwd=self.folder)
        self.add_missing_library()
        pip = *self.python, "-m", "pip", "install", "--quiet", "--no-index", "--no-compile"
        run(*pip, "--find-links", ".", wheel.name, *TEST_TOOLS, cwd=wheel.parent)
        run(*pip, "--force-reinstall", "--no-deps", wheel.name, cwd=wheel.parent)

    def add_missing_library(self):
        """Wheels built in Rust need a function that Wine 8 has only under its older name."""
        library = self.folder / "wine/drive_c/windows/system32/bcryptprimitives.dll"
        if not library.exists():
            exports = self.folder / "exports.def"
            exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
            run("x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", library, exports)

    def program(self, name):
        return "wine", self.folder / f"venv/Scripts/{name}.exe"

    def check(self):
        plyforge, runs = self.program("plyforge"), self.folder / "work/runs"
        shutil.rmtree(runs.parent, ignore_errors=True)
        runs.mkdir(parents=True)
        os.chdir(runs.parent)
        train = *plyforge, "train", "td", 2048, "--out", "runs/a.safetensors", "--json"
        first = answer(*train, "--time", "3s")
        self.watch(plyforge, [*train, "--resume", "--time", "50s"], first["moves"])
        advice = answer(*plyforge, "advise", 2048, POSITION, "--json")
        expect(advice["best"] == "down", advice)
        # The opponent is our own engine, run as the SAU GUI would run it.
        sau = self.program("plyforge-sau")
        said = run(*sau, input=b"name?\n\0new black\n\0quit\n\0", stdout=subprocess.PIPE).stdout
        expect(said.split()[::2] == [b"name", b"move"], said)
        engine = r"..\venv\Scripts\plyforge-sau.exe --time 20ms"
        bot = f"exec:protocol=sau,startup=60s,time=5s,cmd={engine}"
        games = "--games", 2, "--save", "games.sgf", "--json"
        match = answer(*plyforge, "match", "amazons", "greedy", bot, *games)
        expect((match["games"], match["forfeits"]) == (2, [0, 0]), match)
        run(*plyforge, "judge", "games.sgf")

    def watch(self, plyforge, resume, moves_before):
        """The web app plays the run's model, so it has the file open as checkpoints replace it."""
        command = [*map(str, plyforge), "serve", "--port", "0", "--no-open"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split()[-1]
                asked = {"game": "2048", "board": POSITION, "agent": "run:a"}
                expect(request(f"{url}api/v1/tiles/advise", asked)["best"], "no advice")
                with subprocess.Popen([*map(str, resume)], stdout=subprocess.PIPE) as training:
                    while training.poll() is None:
                        request(f"{url}api/v1/tiles/advise", asked)
                        rows = request(f"{url}api/v1/runs/a/metrics")["rows"]
                        time.sleep(1)
                    result = json.load(training.stdout)
                expect(result["moves"] >= rows[-1]["moves"] > moves_before, result)
            finally:
                run("wineserver", "--kill")  # only this folder's


class Arm:
    def __init__(self, folder):
        self.folder, prefix = folder, folder / "python"
        create(
            prefix, "linux-aarch64", f"python={PYTHON}", "sysroot_linux-aarch64=2.28", "libstdcxx"
        )
        os.environ["QEMU_LD_PREFIX"] = str(prefix / "aarch64-conda-linux-gnu/sysroot")
        os.environ["PYTHONPATH"] = str(folder / "site")
        self.python = "qemu-aarch64-static", "-cpu", "neoverse-n1", prefix / f"bin/python{PYTHON}"

    def install(self):
        platforms = [f"manylinux_2_{minor}_aarch64" for minor in (28, 27, 26, 24, 17)]
        wheel = download(self.folder / "wheels", [*platforms, "manylinux2014_aarch64"])
        shutil.rmtree(self.folder / "site", ignore_errors=True)
        for each in wheel.parent.glob("*.whl"):
            shutil.unpack_archive(each, self.folder / "site", "zip")

    def check(self):
        here = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        for game in ("2048", "2584", "amazons"):
            bench = "-m", "plyforge", "bench", game, "--json"
            theirs, ours = answer(*self.python, *bench), answer(sys.executable, *bench, env=here)
            expect(theirs["checksum"] == ours["checksum"], (theirs, ours))
        tests = sorted(ROOT.glob("tests/**/test_*.py"))
        pytest(self, "-m", "kernels", *(t for t in tests if "mark.kernels" in t.read_text("utf-8")))


def answer(*command, **options):
    return json.loads(run(*command, stdout=subprocess.PIPE, **options).stdout)


def request(url, body=None):
    data, kind = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
    with urllib.request.urlopen(urllib.request.Request(url, data, kind), timeout=300) as reply:
        return json.load(reply)


def expect(holds, found):
    if not holds:
        sys.exit(f"Unexpected: {found}")


def pytest(system, *arguments):
    run(*system.python, "-m", "pytest", "-p", "no:cacheprovider", *arguments, cwd=ROOT)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=("windows", "arm"))
    parser.add_argument("folder", type=Path)
    options, for_pytest = parser.parse_known_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    system = {"windows": Windows, "arm": Arm}[options.system](options.folder.resolve())
    system.install()
    if for_pytest:
        pytest(system, *for_pytest)
    else:
        system.check()
    print("Passed.")


if __name__ == "__main__":
    main()
