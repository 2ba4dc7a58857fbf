"""Many ways to deal the same rows into groups."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from .._runtime.chunks import blocks
from .._runtime.types import Array, Computed
from . import _by_group

_ROWS_AT_ONCE = 2048
_FLOATS_AT_ONCE = 2**22


def members_of(groups: Array) -> list[Array]:
    """Return the numbers of each group's rows, for labels from 0 to k − 1.

    >>> members_of(np.array([1, 0, 1]))
    [array([1]), array([0, 2])]
    """
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


class Groupings:
    """P ways to deal N rows into k groups, whose sizes are the same each time.

    Parameters
    ----------
    labels : (P, N) array
        The group of each row, from 0 to k − 1.

    Examples
    --------
    >>> groupings = Groupings(np.array([[0, 0, 1], [1, 0, 0]]))
    >>> groupings.sizes, groupings.members(1).tolist()
    (array([2, 1]), [[2], [0]])
    >>> groupings.sums(np.array([[1.0], [2.0], [4.0]]))[..., 0].T
    array([[3., 4.],
           [6., 1.]])
    """

    def __init__(self, labels: Array) -> None:
        self.sizes = np.bincount(labels[0])
        if not 0 <= labels.min() <= labels.max() < len(self.sizes) <= 2**16:
            raise ValueError("Each line of labels must hold the same group numbers, from 0 on.")
        self.labels = np.ascontiguousarray(labels, np.min_scalar_type(len(self.sizes) - 1))

    @staticmethod
    def of_splits(splits: Array, total: int, group: int = 0) -> Groupings:
        """Put each (P, n) choice of row numbers in one of two groups, and the rest in the other."""
        return _Splits(splits, total, group)

    @classmethod
    def random(cls, sizes: Array, count: int, rng: np.random.Generator) -> Groupings:
        """Deal the rows at random, so many times."""
        largest, total = sizes.argmax(), int(sizes.sum())
        labels = np.full((count, total), largest, np.min_scalar_type(len(sizes) - 1))
        dealt = np.arange(len(sizes), dtype=labels.dtype).repeat(sizes)
        dealt = dealt[dealt != largest]
        for block in blocks(count, len(dealt)):
            _by_group.deal(dealt, rng.random((len(labels[block]), len(dealt))), labels[block])
        return cls(labels)

    def __len__(self) -> int:
        return len(self.labels)

    def members(self, group: int) -> Computed:
        """Return the (P, n) numbers of the rows in one group."""
        parts = (
            self.labels[block] == group for block in blocks(len(self), int(self.sizes.sum()), 2**20)
        )
        found = [np.flatnonzero(part) % part.shape[1] for part in parts]
        return np.concatenate(found, dtype=np.int32).reshape(len(self), -1)

    def parts(self, floats_each: int) -> Iterator[Groupings]:
        """Yield a few groupings at a time, if each needs so much memory for each group."""
        for block in blocks(len(self), floats_each * len(self.sizes), _FLOATS_AT_ONCE):
            yield self if block == slice(0, len(self)) else Groupings(self.labels[block])

    def sums(self, values: Array | Callable[[slice], Array], stop: int | None = None) -> Array:
        """Return the (k, P, F) sums of (N, F) values in each group, over the rows before `stop`.

        A function that gives the values of a range of rows keeps them out of memory.
        """
        read = values if callable(values) else values.__getitem__
        count, width = len(self.sizes), read(slice(0, 1)).shape[1]
        sums, total = np.zeros((count, len(self), width)), np.zeros(width)
        # A table of the 256 sums of eight rows must serve many groupings, and serves one group.
        by_tables = count <= 8 and len(self) >= 64
        for rows in blocks(self.labels.shape[1] if stop is None else stop, 1, _ROWS_AT_ONCE):
            part = np.ascontiguousarray(read(rows), dtype=float)
            if part.shape != (rows.stop - rows.start, width):
                raise ValueError(f"values must have a row for each of {self.sizes.sum()} labels.")
            if by_tables:
                _by_group.add_by_tables(part, self._bits, rows.start // 8, sums)
                total += np.einsum("ij->j", part)
            else:
                _by_group.add_by_labels(part, self.labels, rows.start, sums)
        if by_tables:
            sums[-1] = total - sums[:-1].sum(axis=0)
        return sums

    def between(self, values: Array | Callable[[slice], Array]) -> Computed:
        """Return the (P, F) sums of squares between the groups, for each column of values."""
        sums = self.sums(values)
        sums -= self.sizes[:, None, None] * (sums[:, :1].sum(axis=0) / self.sizes.sum())
        return np.einsum("gpf,g->pf", np.square(sums, out=sums), 1 / self.sizes)

    def pair_sums(self, kernel: Callable[[slice, slice], Array], strip: slice) -> Computed:
        """Return the (P, k, k) sums of a symmetric N × N matrix, over the pairs of two groups.

        Only the pairs whose later row is in `strip` count, so add up the strips that cover all
        rows. `kernel` gives a new array with the entries of two ranges of rows.
        """

        def earlier(rows: slice) -> Array:
            entries = kernel(rows, strip)
            entries[max(strip.start - rows.start, 0) :] /= 2  # Those pairs come in both orders.
            return entries

        half = _by_group.fold(self.sums(earlier, strip.stop), self.labels, strip.start)
        return half + half.mT

    @cached_property
    def _bits(self) -> Array:
        """For each group but the last, which of each eight rows are in it: (k − 1, N/8, P)."""
        groups = range(len(self.sizes) - 1)
        packed = [np.packbits(self.labels == g, axis=1, bitorder="little").T for g in groups]
        return np.array(packed, order="C").reshape(len(groups), -1, len(self))


class _Splits(Groupings):
    """Two groups, held as the row numbers of one. A statistic of splits never needs the labels."""

    def __init__(self, splits: Array, total: int, group: int) -> None:
        self._splits, self._group = splits, group
        self.sizes = np.roll([splits.shape[1], total - splits.shape[1]], group)

    @cached_property
    def labels(self) -> Array:  # type: ignore[override]
        labels = np.full((len(self), self.sizes.sum()), 1 - self._group, dtype=np.uint8)
        np.put_along_axis(labels, self._splits, self._group, axis=1)
        return labels

    def __len__(self) -> int:
        return len(self._splits)

    def members(self, group: int) -> Computed:
        return self._splits if group == self._group else super().members(group)
