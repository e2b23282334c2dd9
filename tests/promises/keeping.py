"""The kept files: fixtures/format-N/NAME/ for ours, and fixtures/records/NAME/ for others' formats.

A fixture is added when the product writes something that none shows yet, and is never changed.
"""

import contextlib
import hashlib
import itertools
import json
import shutil
from pathlib import Path

from promises.readings import metadata_of, reading
from promises.recipes import MODEL, RECIPES
from safetensors.numpy import load_file

FIXTURES = Path(__file__).with_name("fixtures")
EXPECTED = "expected.json"

_VERSIONS = ("format_version", "kind", "layout", "encoding")


def kept(root=FIXTURES):
    """Each fixture's folder, with what was noted when it was written."""
    notes = sorted(root.glob(f"*/*/{EXPECTED}"))
    return {note.parent: json.loads(note.read_text("utf-8")) for note in notes}


def written(name, folder):
    """Follow a recipe in a new folder."""
    folder.mkdir(parents=True)
    with contextlib.chdir(folder):
        RECIPES[name].write()
    return folder


def form_of(folder):
    """What tells one version of a recipe's files from another."""
    form = {}
    for path in sorted(folder.glob("*.safetensors")):
        metadata = metadata_of(path)
        form[path.name] = {key: metadata.get(key) for key in _VERSIONS}
        form[path.name]["tensors"] = sorted(load_file(path))
    return form


def is_kept(name, fresh, root=FIXTURES):
    folders = (folder for folder, note in kept(root).items() if note["recipe"] == name)
    return form_of(fresh) in map(form_of, folders)


def digests(folder):
    files = sorted(path for path in folder.iterdir() if path.name != EXPECTED)
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in files}


def keep(name, fresh, root=FIXTURES):
    form = form_of(fresh)
    shelf = root / (f"format-{form[MODEL]['format_version']}" if form else "records")
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folder = next(shelf / unused for unused in names if not (shelf / unused).exists())
    note = {"recipe": name, "sha256": digests(fresh), "reading": reading(fresh)}
    (fresh / EXPECTED).write_text(json.dumps(note, indent=1) + "\n", "utf-8", newline="\n")
    return shutil.copytree(fresh, folder)
