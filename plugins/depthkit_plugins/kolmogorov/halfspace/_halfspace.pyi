from depthkit import Array

from ..._shared.geometry import Frame

def heaviest(frame: Frame, points: Array, split: int) -> Array: ...
def heaviest_found(
    frame: Frame, points: Array, split: int, normals: Array, basis: Array, directions: Array
) -> Array: ...
