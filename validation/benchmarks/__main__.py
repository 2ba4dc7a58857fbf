"""Prints the tables of docs/performance.md. Arguments pick the rows whose name holds any of them."""

import sys

from . import ddalpha
from .harness import HEADER

short = 0
for section in (ddalpha,):
    header = f"\n{section.__doc__}\n\n{HEADER}\n"
    for row in section.rows():
        name = f"{section.__name__} {row.work}"
        if any(word in name for word in sys.argv[1:] or [""]):
            line, reached = row.run()
            print(header + line, flush=True)
            header, short = "", short + (not reached)
print(f"\n{short} rows fall short of their target.")
