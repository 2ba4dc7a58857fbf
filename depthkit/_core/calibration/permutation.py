"""A statistic's terms on regroupings of the pooled rows."""

from collections.abc import Callable

import numpy as np

from ..._runtime.blas import one_blas_thread
from ..._runtime.types import Array
from ...groups import Groupings
from ...protocols import Term
from ..reference import Reference

TermsOf = Callable[[Groupings], list[Term]]


def regrouped(
    prepare: Callable[[Reference, Array], TermsOf], pool: Reference, groups: Array, count: int
) -> list[Term]:
    """Return the terms with their values for the given groups, and then for `count` regroupings.

    `prepare` gets the pooled rows and their groups.
    """
    # In random order, whatever is fitted to some of the rows knows nothing of their groups.
    order = pool.rng("order").permutation(pool.size)
    pool, groups = pool.among(order), groups[order]
    with one_blas_thread():
        terms_of = prepare(pool, groups)
        found = [*map(terms_of, pool.scheme.regroupings(groups, count, pool.rng("groupings")))]
    return [
        _joined(blocks, pool.scheme.clusters is not None) for blocks in zip(*found, strict=True)
    ]


def _joined(blocks: tuple[Term, ...], sizes_vary: bool) -> Term:
    """Where the groups' sizes differ from block to block, so may a statistic's constant."""
    shifts = [block.constant - blocks[0].constant if sizes_vary else 0 for block in blocks]
    values = [block.values + shift for block, shift in zip(blocks, shifts, strict=True)]
    return blocks[0]._replace(values=np.concatenate(values))
