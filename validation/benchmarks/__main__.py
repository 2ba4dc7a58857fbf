"""Prints the tables of docs/performance.md.

Arguments pick sections, and then the rows whose name holds any of the other words.
"""

import sys
import warnings
from collections.abc import Iterator
from functools import partial
from types import ModuleType

from . import baselines, ddalpha, grids, tools
from .harness import HEADER


def beside_peers(module: ModuleType, words: list[str]) -> Iterator[str]:
    yield HEADER
    for row in module.rows():
        if any(word in row.work for word in words or [""]):
            yield row.run()


SECTIONS = {
    **{
        m.__name__.rpartition(".")[2]: partial(beside_peers, m) for m in (ddalpha, baselines, tools)
    },
    **{
        table.__name__: table
        for table in (grids.interfaces, grids.shapes, grids.scaling, grids.few, grids.large)
    },
}

warnings.filterwarnings("ignore", ".*share the least depth")
chosen = [name for name in SECTIONS if name in sys.argv] or SECTIONS
for name in chosen:
    print(f"\n{name}\n")
    for line in SECTIONS[name]([word for word in sys.argv[1:] if word not in SECTIONS]):
        print(line, flush=True)
