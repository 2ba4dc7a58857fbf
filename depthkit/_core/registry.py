"""Finds statistics and η by name, from plugins and from the two decorators."""

import inspect
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, singledispatch
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

import pluggy

from .. import hookspecs
from .._input.defaults import is_default
from ..distances import METRIC_OPTIONS
from ..options import flag, suggest
from .arguments import accepted, check_options, detached, name_of
from .eta import Eta
from .functions import Function, FunctionStatistic
from .reference import Reference
from .statistic import Lift, Statistic

type StatisticLike = str | Callable[..., Any] | type[Statistic] | Lift | Sequence[Any]
type EtaLike = str | Callable[..., Any] | type[Eta] | None
T = TypeVar("T")


class _Entry(NamedTuple):
    target: Any
    source: str


def _summary(target: Any) -> str:
    return inspect.cleandoc(target.__doc__ or "").partition("\n")[0]


@singledispatch
def expanded(statistic: Any) -> Any:
    """Return what a statistic is short for. `combined` registers itself for lists."""
    return statistic


class Catalogue(Mapping[str, Any]):
    """A read-only mapping by name, which prints as a table."""

    def __init__(self, kind: str, base: type) -> None:
        self._kind, self._base = kind, base
        self._entries: dict[str, _Entry] = {}

    def __getitem__(self, name: str) -> Any:
        return self._entries[name].target

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._entries))

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        table = [(self._kind, "from", "summary")]
        for name, (target, source) in sorted(self._entries.items()):
            table.append((name, source, _summary(target)))
        names, sources = (max(len(row[column]) for row in table) for column in (0, 1))
        return "\n".join(f"{a:{names}}  {b:{sources}}  {c}".rstrip() for a, b, c in table)

    @property
    def built_in(self) -> list[str]:
        """The names that come with depthkit."""
        return [name for name in self if self._entries[name].source == "depthkit"]

    def resolve(self, choice: Any) -> tuple[str, Any]:
        """Return the name, and the function or class, of a name or of one of those."""
        if not isinstance(choice, str):
            choice = expanded(choice) if self._base is Statistic else choice
            self._check(choice)
            return name_of(choice), choice
        if choice not in self._entries:
            # A summary starts with its author's name, if it goes by one.
            author = f"{choice.capitalize()}'s "
            named = (name for name in self if _summary(self[name]).startswith(author))
            hint = "".join(f"{author}is {name!r}. " for name in named)
            raise ValueError(f"Unknown {self._kind} {choice!r}. {hint}{suggest(choice, self)}")
        return choice, self[choice]

    def storable(self, choice: Any) -> Any:
        """Return the name of what a plugin provides, as that outlasts its place in the code.

        A name that a decorator gave holds only in this process, so return what it stands for.
        """
        if isinstance(choice, list | tuple):
            return [*map(self.storable, choice)]
        target = self.get(choice, choice) if isinstance(choice, str) else choice
        names = (
            name
            for name, entry in self._entries.items()
            if entry.target is target and not entry.source.startswith("module ")
        )
        return next(names, target)

    def _check(self, target: Any) -> None:
        if isinstance(target, type):
            suitable = issubclass(target, self._base) and not inspect.isabstract(target)
        else:
            lifted = isinstance(target, Lift) and self._base is Statistic
            suitable = lifted or (callable(target) and not isinstance(target, self._base))
        if not suitable:
            raise TypeError(
                f"{self._kind} must be a name, a function or a complete subclass of "
                f"dk.{self._base.__name__}, not {target!r}."
            )

    def _check_entry(self, name: object, target: Any) -> None:
        if not isinstance(name, str) or not name:
            raise TypeError(f"The name of a {self._kind} must be a string, not {name!r}.")
        self._check(target)


_statistics = Catalogue("statistic", Statistic)
_etas = Catalogue("eta", Eta)
_loading = threading.RLock()
_started = False


def _load_plugins() -> None:
    global _started
    # Reentrant, because a plugin may use the decorators while it is imported.
    with _loading:
        if _started:
            return
        _started = True
        try:
            problems = list(_load_entry_points())
        except BaseException:
            _started = False
            raise
    for problem in problems:
        warnings.warn(problem, RuntimeWarning, stacklevel=3)


def _load_entry_points() -> Iterator[str]:
    """Load each plugin on its own, as pluggy's loader stops at a broken one, and yield problems."""
    from importlib.metadata import entry_points

    found = [
        (point.dist.name if point.dist else "", point) for point in entry_points(group="depthkit")
    ]
    # The built-ins go first, so that no other package can take their names.
    for package, point in sorted(found, key=lambda pair: (pair[0] != "depthkit", pair[0])):
        try:
            offers = _offers(point.load())
        except (Exception, SystemExit) as error:
            yield (
                f"The depthkit plugin {point.name!r} of package {package!r} ({point.value}) failed "
                f"to load and is skipped: {type(error).__name__}: {error}"
            )
            continue
        for catalogue, name, target in offers:
            holder = catalogue._entries.setdefault(name, _Entry(target, package))
            if holder.target is not target:
                catalogue._entries[f"{package}:{name}"] = _Entry(target, package)
                yield (
                    f"Both {holder.source!r} and {package!r} offer the {catalogue._kind} {name!r}. "
                    f"The name means the first; ask for '{package}:{name}' to get the second."
                )


def _offers(plugin: object) -> list[tuple[Catalogue, str, Any]]:
    manager = pluggy.PluginManager("depthkit")
    manager.add_hookspecs(hookspecs)
    manager.register(plugin)
    manager.check_pending()
    hooks = (_statistics, manager.hook.depthkit_statistics), (_etas, manager.hook.depthkit_etas)
    if any(hasattr(plugin, hook.name) and not hook.get_hookimpls() for _, hook in hooks):
        raise TypeError("Its hooks need the decorator @dk.hookimpl.")
    offers = [
        (catalogue, name, target)
        for catalogue, hook in hooks
        for offered in hook()
        for name, target in offered.items()
    ]
    for catalogue, name, target in offers:
        catalogue._check_entry(name, target)
    return offers


def statistics() -> Catalogue:
    """Return every registered statistic by name. Print it for a table.

    See Also
    --------
    etas : The transforms.
    register_statistic : Adds a statistic.

    Examples
    --------
    >>> import depthkit as dk
    >>> "halfspace" in dk.statistics()
    True
    """
    _load_plugins()
    return _statistics


def etas() -> Catalogue:
    """Return every registered η by name. Print it for a table.

    See Also
    --------
    statistics : The statistics.
    register_eta : Adds a transform.

    Examples
    --------
    >>> import depthkit as dk
    >>> "pvalue" in dk.etas()
    True
    """
    _load_plugins()
    return _etas


def register_statistic(name: str, *, vectorized: bool = False) -> Callable[[T], T]:
    """Give a name to a function of ``(pattern, reference, **options)`` or to a `Statistic`.

    Parameters
    ----------
    name : str
        The name to pass as `statistic`. A module may register its own name again, but not a name
        that another module has.
    vectorized : bool, default False
        Whether the function takes (k, n, d) patterns at once, and returns k values.

    Returns
    -------
    decorator
        It registers a function or a class.

    See Also
    --------
    statistics : Lists the names.
    depthkit.testing.check_statistic : Checks a statistic for mistakes.

    Examples
    --------
    >>> import depthkit as dk
    >>> @dk.register_statistic("off_median")
    ... def off_median(pattern, reference):
    ...     return abs(pattern.mean() - sorted(reference[:, 0])[len(reference) // 2])
    >>> dk.depth([2, 3], [1, 2, 9], "off_median")
    array([1. , 0.5])
    """
    register = _decorator(statistics(), name)

    def register_vectorized(target: T) -> T:
        if not isinstance(target, FunctionType | partial):
            raise TypeError("vectorized=True is for a function. A Statistic always gets batches.")
        # The mark goes with the function, into pickles and where it is passed without its name.
        vars(register(target))["vectorized"] = True
        return target

    return register_vectorized if flag("vectorized", vectorized) else register


def register_eta(name: str) -> Callable[[T], T]:
    """Give a name to a decreasing function of an array of T, or to an `Eta`.

    Parameters
    ----------
    name : str
        The name to pass as `eta`. A module may register its own name again, but not a name that
        another module has.

    Returns
    -------
    decorator
        It registers a function or a class.

    See Also
    --------
    etas : Lists the names.
    Eta : The base class of transforms that depend on the reference.

    Examples
    --------
    >>> import depthkit as dk
    >>> @dk.register_eta("halving")
    ... def halving(t):
    ...     return 0.5**t
    >>> dk.depth([2, 4], [1, 2, 3], "mahalanobis", eta="halving")
    array([1.    , 0.0625])
    """
    return _decorator(etas(), name)


def _decorator(catalogue: Catalogue, name: str) -> Callable[[T], T]:
    if callable(name):
        raise TypeError(f'Give a name: @dk.register_{catalogue._kind}("{name_of(name)}").')

    def register(target: T) -> T:
        catalogue._check_entry(name, target)
        source = f"module {getattr(target, '__module__', None)}"
        holder = catalogue._entries.get(name)
        if holder and holder.source != source and holder.target is not target:
            raise ValueError(
                f"The {catalogue._kind} name {name!r} is taken by {holder.source}. Choose another."
            )
        catalogue._entries[name] = _Entry(target, source)
        return target

    return register


def bind_statistic(
    choice: StatisticLike, given: Mapping[str, Any], reference: Reference
) -> tuple[str, type[Statistic], dict[str, Any]]:
    """Check a statistic's options, and return its name, its class and all of that class's."""
    name, target = statistics().resolve(choice)
    others = [*reference_options(target, reference.law is not None), "eta_options"]
    if isinstance(target, Lift):
        return name, *target.bind(name, given, others)
    if isinstance(target, type):
        defaults = check_options(f"Statistic {name!r}", target, 1, given, others)
        return name, target, {**defaults, **given}
    function = Function(name, target, given, others, reference.weights)
    return name, FunctionStatistic, {"function": function}


def options_of(target: Any, names: Iterable[str]) -> list[str]:
    """Those of some options that a statistic takes."""
    if isinstance(target, Lift):
        return target.options_of(names)
    if isinstance(target, type):
        return accepted(target, 1, names)
    return Function.options_of(target, names)


def reference_options(statistic: Any, distribution: bool) -> list[str]:
    """The options that go to the `Reference` of a statistic, rather than to the statistic."""
    return ["draws"] * distribution + [*METRIC_OPTIONS] * takes_metric(statistic)


def split_options(
    statistic: Any, given: Mapping[str, Any], distribution: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the statistic's own options, and those of its `Reference`."""
    own = {key: detached(value) for key, value in given.items()}
    shared = {key: own.pop(key) for key in reference_options(statistic, distribution) if key in own}
    return own, {"draws": _draws(statistics().resolve(statistic)[1])} | shared


def takes_metric(statistic: Any) -> bool:
    """Whether a statistic, or any part of it, does."""
    target = statistics().resolve(statistic)[1]
    if isinstance(target, Lift):
        return any(map(takes_metric, target.inner))
    return getattr(target, "takes", None) in ("distances", "any")


def takes_objects(statistic: Any) -> bool:
    """Whether a statistic, and every part of it, takes objects without a metric."""
    if isinstance(statistic, list | tuple):
        return all(map(takes_objects, statistic))
    target = None if is_default(statistic) else statistics().resolve(statistic)[1]
    if isinstance(target, Lift):
        return bool(target.inner) and takes_objects(target.inner)
    return bool(getattr(target, "takes_objects", target is not None))


def _draws(target: Any) -> int:
    parts = target.inner if isinstance(target, Lift) else []
    return min([getattr(target, "draws", Statistic.draws), *map(_draws, parts)])
