from enum import IntEnum

from depthkit import Array

class Formula(IntEnum):
    SUM = 0
    LARGEST = 1
    PEAK = 2

def over_splits(
    formula: Formula,
    ranks: Array,
    order: Array,
    starts: Array,
    holders: Array,
    count: int,
    table: Array,
) -> Array: ...
