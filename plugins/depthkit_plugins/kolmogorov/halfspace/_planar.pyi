from depthkit import Array

from ..._shared.geometry import Frame

def heaviest(
    frame: Frame,
    points: Array,
    merged: tuple[Array, Array] | None = None,
    along: Array | None = None,
) -> Array: ...
