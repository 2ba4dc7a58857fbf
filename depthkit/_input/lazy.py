"""Depths of a Dask array or frame, block by block."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
lazy import pandas

from .._runtime.adapter import axis_labels
from .._runtime.chunks import as_worker


def is_lazy(data: object) -> bool:
    """Whether this is a Dask collection."""
    # xarray has the method whether or not Dask holds its values.
    graph = getattr(data, "__dask_graph__", None)
    return graph is not None and hasattr(data, "ndim") and graph() is not None


def lazily(evaluate: Callable[[Any], Any], points: Any, several_columns: bool) -> Any:
    """Return a Dask array or series. Dask sends the prepared depth to each worker once."""
    import dask

    axes = axis_labels(points)
    if axes and axes[-1] is not None and (several_columns or points.ndim > 1):
        evaluate = partial(_with_columns, evaluate, axes[-1])
    shared = dask.delayed(evaluate, traverse=False)
    if hasattr(points, "map_partitions"):
        evaluate(points._meta)  # Wrong columns are refused now, not when it is computed.
        return points.map_partitions(_on_block, shared, meta=(None, float))
    points = points if hasattr(points, "rechunk") else points.data
    if points.ndim == 1 and not several_columns:
        points = points[:, None]
    evaluate(np.empty((0, points.shape[-1]), points.dtype))
    last = points.ndim - 1
    return points.rechunk({last: -1}).map_blocks(
        _on_block, shared, drop_axis=last, meta=np.empty((0,) * last)
    )


def _with_columns(evaluate: Callable[[Any], Any], columns: Any, block: Any) -> Any:
    """A block of an xarray is a bare array, and gets back the names of its columns."""
    rows = pandas.DataFrame(block.reshape(-1, len(columns)), columns=columns)
    return np.asarray(evaluate(rows)).reshape(block.shape[:-1])


def _on_block(block: Any, evaluate: Callable[[Any], Any]) -> Any:
    return as_worker(evaluate, block)
