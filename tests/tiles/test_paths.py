from hypothesis import given

from plyforge.tiles.paths import tile_paths

from support import boards


@given(boards())
def test_paths_carry_every_tile_to_where_the_slide_puts_it(board):
    for move, (after, reward) in board.afterstates().items():
        arrivals = {}
        for source, target in tile_paths(board, move):
            arrivals.setdefault(target, []).append(board.faces[source])
        assert [sum(arrivals.get(cell, [])) for cell in range(board.game.cells)] == [*after.faces]
        assert sum(sum(faces) for faces in arrivals.values() if len(faces) == 2) == reward
