"""Opening a model file of any kind that plays a tile game."""

from pathlib import Path

from plyforge.core.errors import ModelError, quote
from plyforge.core.modelfile import map_bytes, read_file
from plyforge.core.textio import PathLike
from plyforge.tiles.formats.tdl import is_tdl, read_tables
from plyforge.tiles.ntuple import files
from plyforge.tiles.ntuple.network import Network


def load_model(path: PathLike) -> Network:
    """Open one of our models, or TDL2048+'s weights. The contents decide, not the name."""
    path = Path(path)
    data = map_bytes(path)
    if is_tdl(data):
        return files.tdl_network(path, read_tables(path, data))
    contents = read_file(path)
    kind = contents.metadata.get("kind")
    if kind != files.KIND:
        raise ModelError(
            f"{path} is of the kind {quote(kind)}, which cannot play a tile game. Give a model."
        )
    return files.stored_network(path, contents)
