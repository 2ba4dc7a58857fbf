"""Prints the benchmarks, of which docs/performance.md has a selection.

Arguments pick sections, and then the rows whose name holds any of the other words.
"""

import sys
import warnings
from collections.abc import Iterator
from functools import partial
from importlib import import_module

from . import grids
from .harness import HEADER
from .time_order import time_order

PEERS = (
    "ddalpha",
    "tukey",
    "data_depth",
    "baselines",
    "tools",
    "inference",
    "curves",
    "regression",
)
GRIDS = (grids.interfaces, grids.shapes, grids.scaling, grids.few, grids.large, time_order)


def beside_peers(module: str, words: list[str]) -> Iterator[str]:
    yield HEADER
    for row in import_module(f".{module}", __package__).rows():
        if any(word in row.work for word in words or [""]):
            yield row.run()


SECTIONS = {name: partial(beside_peers, name) for name in PEERS} | {g.__name__: g for g in GRIDS}

warnings.filterwarnings("ignore", ".*share the least depth")
usual = [name for name in SECTIONS if name not in ("data_depth", "time_order")]
for name in [name for name in SECTIONS if name in sys.argv] or usual:
    print(f"\n{name}\n")
    for line in SECTIONS[name]([word for word in sys.argv[1:] if word not in SECTIONS]):
        print(line, flush=True)
