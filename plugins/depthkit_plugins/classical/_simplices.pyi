from collections.abc import Iterator

from depthkit import Array

from .._shared.geometry import Frame

def count_holding(frame: Frame, points: Array, simplices: Array) -> Array: ...
def subsets(size: int, corners: int, most: int) -> Iterator[Array]: ...
