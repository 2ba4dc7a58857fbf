"""Type names that the whole package shares."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: What a function returns if NumPy's stubs cannot type it, as after indexing or a sum along an
#: axis. Callers see an array.
Computed: TypeAlias = Array | Any
