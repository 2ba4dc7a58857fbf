"""The stored format: what a pickle of a `Depth` or an estimator holds. See `docs/storing.md`."""

import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .._input.columns import Column
from .._input.conditional import Conditional
from .._input.kind import Kind
from .._input.reader import BUILT_IN
from .._input.schema import Schema
from .._input.tables import Table

FORMAT = 2

T = TypeVar("T")


def stored_in(module: str) -> Callable[[T], T]:
    """Have pickles name a class or function by its public module, which will not move."""

    def rename(target: T) -> T:
        target.__module__ = module
        return target

    return rename


def stamped(**state: Any) -> dict[str, Any]:
    """Add the format's number and the release."""
    return {"format": FORMAT, "version": sys.modules["depthkit"].__version__, **state}


def is_from_this_release(state: dict[str, Any], what: str) -> bool:
    """Refuse a newer format, and warn of another release."""
    running = sys.modules["depthkit"].__version__
    if state["format"] > FORMAT:
        raise ValueError(
            f"This {what} was stored by depthkit {state['version']} in format {state['format']}, "
            f"but depthkit {running} reads only up to format {FORMAT}. Upgrade depthkit."
        )
    if state["version"] != running:
        warnings.warn(
            f"This {what} was stored by depthkit {state['version']}, and this is {running}. Its "
            "results may differ as the changelog says.",
            stacklevel=3,
        )
    return bool(state["version"] == running)


def packed(kind: Kind) -> dict[str, Any]:
    """Return a sample as plain data, with its values in the narrowest dtype that holds them all."""
    table, values = kind.table, kind.table.values
    for dtype in ("u1", "i1", "u2", "i2", "i4", "f4") if values.dtype != object else ():
        with np.errstate(all="ignore"):
            narrow = values.astype(dtype)
        if np.array_equal(narrow, values):
            values = narrow
            break
    labels = _with_each_level(table.labels, _without_pyarrow)
    own: dict[str, Any] = {} if type(kind) in BUILT_IN else {"kind": (type(kind), kind.settings)}
    if isinstance(kind, Conditional):
        own = {"conditional": kind.settings}
    schema = table.schema and (*table.schema[:2], [*map(tuple, table.schema.used)], table.schema[3])
    return table._replace(values=values, labels=labels, schema=schema)._asdict() | own


def unpacked(sample: dict[str, Any]) -> Table | Kind:
    """Return the sample that was packed. Text labels get the dtype that pandas prefers here."""
    table = Table(**{key: value for key, value in sample.items() if key in Table._fields})
    table = table._replace(labels=_with_each_level(table.labels, lambda x: x.infer_objects()))
    if table.schema:
        schema = Schema(*table.schema)
        table = table._replace(schema=schema._replace(used=[Column(*c) for c in schema.used]))
    if "conditional" in sample:
        return Conditional(
            table._replace(values=table.values.astype(float)), **sample["conditional"]
        )
    kind, settings = sample.get("kind", (None, {}))
    return kind(table, **settings) if kind else table


def _with_each_level(labels: Any, convert: Callable[[Any], Any]) -> Any:
    """Convert an Index, or the levels or categories that it is made of."""
    if hasattr(labels, "levels"):
        return labels.set_levels([_with_each_level(level, convert) for level in labels.levels])
    if hasattr(labels, "categories"):
        return labels.rename_categories(convert(labels.categories))
    return None if labels is None else convert(labels)


def _without_pyarrow(labels: Any) -> Any:
    """pandas holds text in PyArrow where that is installed, and a pickle would then need it."""
    return labels.astype(object) if hasattr(labels.dtype, "storage") else labels
