import numpy as np
import pytest

from plyforge.tiles.ntuple import lifetable as life


@pytest.mark.parametrize("mean_phases", [100, 5000, 50_000])
def test_games_of_any_length_count_in_full(mean_phases):
    """Every phase is as deadly, so a game's length is geometric."""
    table = life.new_life_table().view(np.recarray)[0]
    entrants = 1e6
    table["phases"] = life.LAST_PHASE + 1
    table["counts"][: table["phases"]] = entrants, entrants / mean_phases, 32 * entrants, 0, 0
    life.count_game(table)
    assert table["per_game"][life.MOVES] == pytest.approx(32 * mean_phases)
