"""Type names that the whole package shares."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
#: What a function returns if NumPy's stubs cannot type it, as after indexing or a sum along an
#: axis. Callers see an array.
type Computed = Array | Any
