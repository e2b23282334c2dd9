import pytest

from plyforge import tiles


@pytest.fixture(scope="session")
def table_file(tmp_path_factory):
    """PDF to 64. Tests must not change it."""
    path = tmp_path_factory.mktemp("table") / "pdf.safetensors"
    tiles.endgame("2048", "PDF", 64, save=path)
    return path
