"""What the network sees: a position as planes of numbers, all from the mover's side."""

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
PHASE = 31  # the share of the board that is
PLANES = 32

FAR = 255  # the distance to a square that is out of reach

_GRID = STRIDE * STRIDE
# Scratch space, by square. Its sides are 0 for the mover and 1 for the opponent.
CHART = np.dtype(
    [
        ("queen", np.uint8, (2, _GRID)),
        ("king", np.uint8, (2, _GRID)),
        ("attackers", np.uint8, (2, _GRID)),
        ("cut", np.uint8, (2, _GRID)),
        ("reachers", np.uint8, (_GRID,)),  # a bit for each amazon
        ("empties", np.uint8, (_GRID,)),  # a list, in rising order
        ("queue", np.uint8, (_GRID,)),
        # Three counts at once, a byte each: squares, and those new to each side.
        ("worth", np.uint32, (_GRID,)),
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
def _spread(state: Struct, side: int, longest: int, distances: U8, queue: U8) -> None:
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
def survey(state: Struct, chart: Struct) -> None:
    """Find who can reach what. With nothing `contested`, the sides only fill their territories."""
    count = 0
    for rank in range(state.size):
        for square in range(STRIDE * rank, STRIDE * rank + state.size):
            chart.empties[unsigned(count)] = square
            count += is_empty(state.empty, square)
    for side in range(2):
        _spread(state, side, 1, chart.king, chart.queue)
    contested = lead = 0
    for index in range(count):
        square = chart.empties[index]
        mine, theirs = signed(chart.king[0, square] != FAR), signed(chart.king[1, square] != FAR)
        contested += mine & theirs
        lead += mine - theirs
    chart.count, chart.contested, chart.lead = count, contested, lead


@inline
def _find_reachers(state: Struct, chart: Struct) -> None:
    """Flood each room of empty squares once, and note the amazons that stand beside it."""
    beside, flooded = chart.ray, chart.sight  # both are free until `_look_around`
    for square in range(_GRID):
        beside[square], flooded[square] = 0, 1
    for index in range(chart.count):
        flooded[chart.empties[index]] = 0
    for side in range(2):
        for slot in range(AMAZONS):
            for step in STEPS:
                square = _step_from(state.amazons[state.turn ^ side, slot], step)
                beside[square] |= 1 << (AMAZONS * side + slot)
    for index in range(chart.count):
        if not flooded[chart.empties[index]]:
            chart.queue[0], flooded[chart.empties[index]] = chart.empties[index], 1
            head, tail, amazons = 0, 1, 0
            while head < tail:
                amazons |= signed(beside[chart.queue[head]])
                for step in STEPS:
                    square = _step_from(chart.queue[head], step)
                    chart.queue[unsigned(tail)] = square
                    tail += flooded[square] == 0
                    flooded[square] = 1
                head += 1
            for member in range(tail):
                chart.reachers[chart.queue[member]] = amazons


@inline
def _trace_attacks(state: Struct, chart: Struct) -> None:
    for side in range(2):
        for square in range(_GRID):
            chart.attackers[side, square] = chart.cut[side, square] = 0
        for slot in range(AMAZONS):
            start = signed(state.amazons[state.turn ^ side, slot])
            for step in STEPS:
                length = 0
                while is_empty(state.empty, start + (length + 1) * step):
                    length += 1
                for far in range(length):
                    square = unsigned(start + (far + 1) * step)
                    chart.attackers[side, square] += 1
                    chart.cut[side, square] += length - far


@inline
def _look_around(state: Struct, chart: Struct) -> None:
    """Total the worth of what a queen sees from each square, by running sums along the lines."""
    for square in range(_GRID):
        chart.ray[square] = chart.sight[square] = 0
    for index in range(chart.count):
        square = chart.empties[index]
        new_to_mover, new_to_opponent = chart.queen[0, square] > 1, chart.queen[1, square] > 1
        chart.worth[square] = 1 | signed(new_to_mover) << 8 | signed(new_to_opponent) << 16
    for step in STEPS:
        for index in range(chart.count):
            square = chart.empties[unsigned(index if step < 0 else chart.count - 1 - index)]
            ahead = chart.ray[_step_from(square, step)]
            chart.sight[square] += ahead
            chart.ray[square] = ahead + chart.worth[square]
        for side in range(2):
            for slot in range(AMAZONS):
                square = state.amazons[side, slot]
                chart.sight[square] += chart.ray[_step_from(square, step)]


@inline
def _draw_open(state: Struct, chart: Struct, square: int, planes: F32) -> None:
    cell, view = cell_of(square, state.size), signed(chart.sight[square])
    liberties = 0
    for step in STEPS:
        liberties += is_empty(state.empty, signed(square) + step)
    planes[cell, OPEN] = 1
    planes[cell, LIBERTIES] = liberties / 4
    planes[cell, VIEW] = np.sqrt((view & 255) / state.size)
    planes[cell, GAIN] = (view >> 8 & 255) / state.size
    planes[cell, GAIN + 1] = (view >> 16) / state.size
    planes[cell, PHASE] = chart.contested / (state.size * state.size)


@inline
def _draw_empty(state: Struct, chart: Struct, square: int, planes: F32) -> None:
    cell = cell_of(square, state.size)
    planes[cell, EMPTY] = 1
    for amazon in range(2 * AMAZONS):
        planes[cell, REACH + amazon] = chart.reachers[square] >> amazon & 1
    for side in range(2):
        reached = chart.king[side, square] != FAR
        planes[cell, QUEEN + side] = reached / chart.queen[side, square]
        planes[cell, KING + side] = reached / chart.king[side, square]
        planes[cell, ATTACKERS + side] = chart.attackers[side, square] / 2
        planes[cell, CUT + side] = chart.cut[side, square] / 4
    queen_lead = signed(chart.queen[1, square]) - signed(chart.queen[0, square])
    king_lead = signed(chart.king[1, square]) - signed(chart.king[0, square])
    contested = max(chart.king[0, square], chart.king[1, square]) != FAR
    planes[cell, QUEEN_FIRST] = min(max(queen_lead, -1), 1)
    planes[cell, QUEEN_TIE] = contested & (queen_lead == 0)
    planes[cell, KING_FIRST] = min(max(king_lead, -1), 1)
    planes[cell, KING_LEAD] = min(max(king_lead, -6), 6) / 4
    planes[cell, CONTESTED] = contested


@routine
def draw_planes(state: Struct, chart: Struct, planes: F32) -> None:
    """Fill `planes` [cell, plane] for a position that was just surveyed. Arrows are all zeros."""
    for side in range(2):
        _spread(state, side, state.size, chart.queen, chart.queue)
    _find_reachers(state, chart)
    _trace_attacks(state, chart)
    _look_around(state, chart)
    for cell in range(len(planes)):
        for plane in range(PLANES):
            planes[cell, plane] = 0
    for index in range(chart.count):
        _draw_open(state, chart, chart.empties[index], planes)
        _draw_empty(state, chart, chart.empties[index], planes)
    for side in range(2):
        for slot in range(AMAZONS):
            square = state.amazons[state.turn ^ side, slot]
            if square != NOWHERE:
                _draw_open(state, chart, square, planes)
                planes[cell_of(square, state.size), AMAZON + side] = 1
                planes[cell_of(square, state.size), MOBILE + side] = has_room(state.empty, square)


def planes_of(states: Structs, size: int) -> F32:
    """The planes of some positions, as [position, cell, plane]."""
    planes = np.empty((len(states), size * size, PLANES), np.float32)
    _draw_all(states, np.zeros(1, CHART), planes)
    return planes


@kernel
def _draw_all(states: Structs, charts: Structs, planes: F32) -> None:
    for index in range(len(states)):
        survey(states[index], charts[0])
        draw_planes(states[index], charts[0], planes[index])


def owners_of(states: Structs, size: int) -> tuple[I64, I64]:
    """By [position, cell], 1 where only the mover can go and -1 where only the opponent can;
    and how many squares are contested in each position."""
    planes = planes_of(states, size)
    owners = np.sign(planes[..., KING]) - np.sign(planes[..., KING + 1])
    return owners.astype(np.int64), planes[..., CONTESTED].sum(axis=1).astype(np.int64)
