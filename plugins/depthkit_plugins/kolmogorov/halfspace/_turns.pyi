from depthkit import Array

LANES: int

def widen(orders: Array, sides: Array, ends: Array, weights: Array, widest: Array) -> None: ...
