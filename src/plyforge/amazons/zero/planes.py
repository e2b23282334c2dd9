"""What the network sees: a position as planes of numbers, from the mover's point of view."""

import numpy as np

from plyforge.amazons.mechanics import AMAZONS, NOWHERE, STEPS, STRIDE, has_room, is_empty
from plyforge.core.arrays import F32, I64, U8, Struct, Structs, signed, unsigned
from plyforge.core.jit import inline, kernel, routine

# Where a name covers two planes, the mover's comes first.
OPEN = 0  # holds no arrow
EMPTY = 1
AMAZON = 2  # 2 planes
REACH = 4  # 8 planes: the empty squares that each amazon could ever reach
MOBILE = 12  # 2 planes: the amazons that can move
QUEEN = 14  # 2 planes: 1 / the distance in queen moves, or 0 if out of reach
KING = 16  # 2 planes: the same in king moves
QUEEN_FIRST = 18  # 1 if the mover gets there first, -1 if the opponent does
QUEEN_TIE = 19
KING_FIRST = 20
KING_LEAD = 21  # by how much
ATTACKERS = 22  # 2 planes: how many amazons see the square
CUT = 24  # 2 planes: how many of their landings a piece on the square would cut off
GAIN = 26  # 2 planes: how many squares an amazon there would see that its side does not yet
VIEW = 28  # how many squares it would see in all
LIBERTIES = 29  # empty neighbours
CONTESTED = 30  # within reach of both sides
PHASE = 31  # the share of the board that is contested
PLANES = 32

FAR = 255  # the distance to a square that is out of reach

_GRID = STRIDE * STRIDE
# Scratch space, by square. Its sides are 0 for the mover and 1 for the opponent.
MAPS = np.dtype(
    [
        ("queen", np.uint8, (2, _GRID)),
        ("king", np.uint8, (2, _GRID)),
        ("attackers", np.uint8, (2, _GRID)),
        ("cut", np.uint8, (2, _GRID)),
        ("reachers", np.uint8, (_GRID,)),  # a bit for each amazon
        ("empties", np.uint8, (_GRID,)),  # a list, in rising order
        ("queue", np.uint8, (_GRID,)),
        # Three counts at once, a byte each: squares, and those new to each side.
        ("tally", np.uint32, (_GRID,)),
        ("ray", np.uint32, (_GRID,)),
        ("sight", np.uint32, (_GRID,)),
        ("count", np.int32),  # of the empties
        ("contested", np.int32),
        ("lead", np.int32),  # squares that only the mover can reach, less the opponent's
    ],
    align=True,
)


@inline
def cell_of(square: int, size: int) -> int:
    """A square's place in a plane: `size * rank + file`."""
    return unsigned((signed(square) >> 4) * size + (signed(square) & 15))


@inline
def _step_from(square: int, step: int) -> int:
    return unsigned((signed(square) + step) & (_GRID - 1))


@routine
def _find_distances(state: Struct, side: int, longest: int, distances: U8, queue: U8) -> None:
    """Count the moves of up to `longest` squares that a side needs to each empty square."""
    for square in range(_GRID):
        distances[side, square] = FAR
    for slot in range(AMAZONS):
        queue[slot] = state.amazons[state.turn ^ side, slot]
    head, tail = 0, AMAZONS
    while head < tail:
        start = queue[head]
        distance = 1 if head < AMAZONS else distances[side, start] + 1
        head += 1
        for step in STEPS:
            square = signed(start)
            for _ in range(longest):
                square += step
                # A nearer square carries the ray on by itself.
                if (
                    not is_empty(state.empty, square)
                    or distances[side, unsigned(square)] < distance
                ):
                    break
                queue[unsigned(tail)] = square
                tail += distances[side, unsigned(square)] == FAR
                distances[side, unsigned(square)] = distance


@routine
def map_territory(state: Struct, maps: Struct) -> None:
    """Find who can reach what. With nothing `contested`, the sides only fill their territories."""
    count = 0
    for rank in range(state.size):
        for square in range(STRIDE * rank, STRIDE * rank + state.size):
            maps.empties[unsigned(count)] = square
            count += is_empty(state.empty, square)
    for side in range(2):
        _find_distances(state, side, 1, maps.king, maps.queue)
    contested = lead = 0
    for index in range(count):
        square = maps.empties[index]
        mine, theirs = signed(maps.king[0, square] != FAR), signed(maps.king[1, square] != FAR)
        contested += mine & theirs
        lead += mine - theirs
    maps.count, maps.contested, maps.lead = count, contested, lead


@inline
def _find_reachers(state: Struct, maps: Struct) -> None:
    """Flood each room of empty squares once, and note the amazons that stand beside it."""
    beside, flooded = maps.ray, maps.sight  # both are free until `_sum_views`
    for square in range(_GRID):
        beside[square], flooded[square] = 0, 1
    for index in range(maps.count):
        flooded[maps.empties[index]] = 0
    for side in range(2):
        for slot in range(AMAZONS):
            for step in STEPS:
                square = _step_from(state.amazons[state.turn ^ side, slot], step)
                beside[square] |= 1 << (AMAZONS * side + slot)
    for index in range(maps.count):
        if not flooded[maps.empties[index]]:
            maps.queue[0], flooded[maps.empties[index]] = maps.empties[index], 1
            head, tail, amazons = 0, 1, 0
            while head < tail:
                amazons |= signed(beside[maps.queue[head]])
                for step in STEPS:
                    square = _step_from(maps.queue[head], step)
                    maps.queue[unsigned(tail)] = square
                    tail += flooded[square] == 0
                    flooded[square] = 1
                head += 1
            for member in range(tail):
                maps.reachers[maps.queue[member]] = amazons


@inline
def _trace_attacks(state: Struct, maps: Struct) -> None:
    for side in range(2):
        for square in range(_GRID):
            maps.attackers[side, square] = maps.cut[side, square] = 0
        for slot in range(AMAZONS):
            start = signed(state.amazons[state.turn ^ side, slot])
            for step in STEPS:
                length = 0
                while is_empty(state.empty, start + (length + 1) * step):
                    length += 1
                for far in range(length):
                    square = unsigned(start + (far + 1) * step)
                    maps.attackers[side, square] += 1
                    maps.cut[side, square] += length - far


@inline
def _sum_views(state: Struct, maps: Struct) -> None:
    """Count what a queen sees from each square, by running sums along the lines."""
    for square in range(_GRID):
        maps.ray[square] = maps.sight[square] = 0
    for index in range(maps.count):
        square = maps.empties[index]
        new_to_mover, new_to_opponent = maps.queen[0, square] > 1, maps.queen[1, square] > 1
        maps.tally[square] = 1 | signed(new_to_mover) << 8 | signed(new_to_opponent) << 16
    for step in STEPS:
        for index in range(maps.count):
            square = maps.empties[unsigned(index if step < 0 else maps.count - 1 - index)]
            ahead = maps.ray[_step_from(square, step)]
            maps.sight[square] += ahead
            maps.ray[square] = ahead + maps.tally[square]
        for side in range(2):
            for slot in range(AMAZONS):
                square = state.amazons[side, slot]
                maps.sight[square] += maps.ray[_step_from(square, step)]


@inline
def _encode_open(state: Struct, maps: Struct, square: int, planes: F32) -> None:
    cell, view = cell_of(square, state.size), signed(maps.sight[square])
    liberties = 0
    for step in STEPS:
        liberties += is_empty(state.empty, signed(square) + step)
    planes[cell, OPEN] = 1
    planes[cell, LIBERTIES] = liberties / 4
    planes[cell, VIEW] = np.sqrt((view & 255) / state.size)
    planes[cell, GAIN] = (view >> 8 & 255) / state.size
    planes[cell, GAIN + 1] = (view >> 16) / state.size
    planes[cell, PHASE] = maps.contested / (state.size * state.size)


@inline
def _encode_empty(state: Struct, maps: Struct, square: int, planes: F32) -> None:
    cell = cell_of(square, state.size)
    planes[cell, EMPTY] = 1
    for amazon in range(2 * AMAZONS):
        planes[cell, REACH + amazon] = maps.reachers[square] >> amazon & 1
    for side in range(2):
        reached = maps.king[side, square] != FAR
        planes[cell, QUEEN + side] = reached / maps.queen[side, square]
        planes[cell, KING + side] = reached / maps.king[side, square]
        planes[cell, ATTACKERS + side] = maps.attackers[side, square] / 2
        planes[cell, CUT + side] = maps.cut[side, square] / 4
    queen_lead = signed(maps.queen[1, square]) - signed(maps.queen[0, square])
    king_lead = signed(maps.king[1, square]) - signed(maps.king[0, square])
    contested = max(maps.king[0, square], maps.king[1, square]) != FAR
    planes[cell, QUEEN_FIRST] = min(max(queen_lead, -1), 1)
    planes[cell, QUEEN_TIE] = contested & (queen_lead == 0)
    planes[cell, KING_FIRST] = min(max(king_lead, -1), 1)
    planes[cell, KING_LEAD] = min(max(king_lead, -6), 6) / 4
    planes[cell, CONTESTED] = contested


@routine
def encode_planes(state: Struct, maps: Struct, planes: F32) -> None:
    """Fill `planes` [cell, plane] after `map_territory`. An arrow's cell is all zeros."""
    for side in range(2):
        _find_distances(state, side, state.size, maps.queen, maps.queue)
    _find_reachers(state, maps)
    _trace_attacks(state, maps)
    _sum_views(state, maps)
    for cell in range(len(planes)):
        for plane in range(PLANES):
            planes[cell, plane] = 0
    for index in range(maps.count):
        _encode_open(state, maps, maps.empties[index], planes)
        _encode_empty(state, maps, maps.empties[index], planes)
    for side in range(2):
        for slot in range(AMAZONS):
            square = state.amazons[state.turn ^ side, slot]
            if square != NOWHERE:
                _encode_open(state, maps, square, planes)
                planes[cell_of(square, state.size), AMAZON + side] = 1
                planes[cell_of(square, state.size), MOBILE + side] = has_room(state.empty, square)


def planes_of(states: Structs, size: int) -> F32:
    """The planes of some positions, as [position, cell, plane]."""
    planes = np.empty((len(states), size * size, PLANES), np.float32)
    _encode_all(states, np.zeros(1, MAPS), planes)
    return planes


@kernel
def _encode_all(states: Structs, scratch: Structs, planes: F32) -> None:
    for index in range(len(states)):
        map_territory(states[index], scratch[0])
        encode_planes(states[index], scratch[0], planes[index])


def owners_of(states: Structs, size: int) -> tuple[I64, I64]:
    """By [position, cell], 1 where only the mover can go and -1 where only the opponent can;
    and how many squares are contested in each position."""
    planes = planes_of(states, size)
    owners = np.sign(planes[..., KING]) - np.sign(planes[..., KING + 1])
    return owners.astype(np.int64), planes[..., CONTESTED].sum(axis=1).astype(np.int64)
