"""The one R session of this process. Values cross over as data, never as code."""

import os
import re
import shutil
import subprocess
import threading
import warnings
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

# Runs a function with a fixed seed, leaves the user's own random state as it was, and reports
# errors and warnings as values.
_GUARDED_CALL = """
function(f, args, names) {
  saved <- globalenv()$.Random.seed
  on.exit(if (is.null(saved)) rm(".Random.seed", envir = globalenv())
          else assign(".Random.seed", saved, envir = globalenv()))
  set.seed(0)
  warned <- character()
  note <- function(w) { warned <<- c(warned, conditionMessage(w)); invokeRestart("muffleWarning") }
  # Symbols rather than values in the call, or a test would deparse all the data to name it.
  symbols <- lapply(seq_along(args), function(i) as.name(paste0("argument", i)))
  frame <- list2env(setNames(args, as.character(symbols)), parent = globalenv())
  outcome <- tryCatch(
    list(withCallingHandlers(do.call(f, setNames(symbols, names), envir = frame), warning = note),
         character(), character()),
    error = function(e) list(NULL, conditionMessage(e),
                             if (inherits(e, "packageNotFoundError")) e$package else character()))
  c(outcome, list(warned))
}
"""
_COMPILE = "function(source) match.fun(eval(parse(text = source), new.env(parent = globalenv())))"
_OLD_RPY2 = "pip install 'rpy2==3.5.17'"
_starting = threading.Lock()


class RError(RuntimeError):
    """An error in R, with R's own message."""

    __module__ = "depthkit.r"


def call(
    source: str, arguments: Sequence[Any], keywords: Mapping[str, Any], wrapper: str = "identity"
) -> Any:
    """Call what the `wrapper` makes of the R function in `source`. R runs one call at a time."""
    with _starting:
        interface = _interface()
    # This is also the lock under which rpy2 frees R objects, from whichever thread.
    with interface.openrlib.rlock:
        return _from_r(_guarded(_helper(wrapper)(_compiled(source)), arguments, keywords))


@cache
def _interface() -> Any:
    if not (os.environ.get("R_HOME") or shutil.which("R")):
        raise ImportError(
            "dk.r needs R, which is not on the PATH. Install it from r-project.org, or on Debian: "
            "apt-get install r-base-core r-base-dev r-cran-ddalpha libtirpc-dev"
        )
    try:
        from rpy2 import rinterface

        rinterface.initr()
    except Exception as error:
        missing = isinstance(error, ModuleNotFoundError)
        problem = "is not installed" if missing else f"cannot start this R ({error})"
        raise ImportError(f"dk.r needs rpy2, which {problem}. Run: {_rpy2_command()}") from error
    return rinterface


def _rpy2_command() -> str:
    """Newer releases of rpy2 need R 4.5."""
    home = os.environ.get("R_HOME")
    program = shutil.which("R", path=home and os.path.join(home, "bin"))
    if program is None:
        return "unset R_HOME, as no R is there"
    banner = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    return _OLD_RPY2 if re.search(r"R version (3\.|4\.[0-4]\.)", banner) else "pip install -U rpy2"


@cache
def _helper(source: str) -> Any:
    return _interface().evalr(source)


@lru_cache(maxsize=128)
def _compiled(source: str) -> Any:
    return _guarded(_helper(_COMPILE), [source], {})


def _guarded(function: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    interface = _interface()
    values = interface.ListSexpVector([_to_r(value) for value in (*arguments, *keywords.values())])
    names = interface.StrSexpVector([""] * len(arguments) + list(keywords))
    result, error, package, warned = _helper(_GUARDED_CALL)(function, values, names)
    for message in dict.fromkeys(warned):
        warnings.warn(f"R: {message}", RuntimeWarning, stacklevel=2)
    if len(package):
        raise RError(f"{error[0]}. In R, run: install.packages({package[0]!r})")
    if len(error):
        raise RError(error[0])
    return result


def _to_r(value: Any) -> Any:
    interface = _interface()
    if value is None:
        return interface.NULL
    array = np.asarray(value)
    flat = array.ravel(order="F")
    if array.dtype.kind in "iuf":
        vector = interface.FloatSexpVector.from_memoryview(flat.astype(float).data)
    elif array.dtype.kind in "bU":
        kind = interface.BoolSexpVector if array.dtype.kind == "b" else interface.StrSexpVector
        vector = kind(flat.tolist())
    else:
        raise TypeError(
            f"R takes numbers, text, True and False, and arrays of them, not {value!r}."
        )
    if array.ndim > 1:
        vector.do_slot_assign("dim", interface.IntSexpVector(array.shape))
    return vector


def _from_r(value: Any) -> Any:
    """Numbers become arrays, text a list of strings, a named list a dict, and NULL None."""
    interface = _interface()
    if isinstance(value, interface.StrSexpVector):
        return list(value)
    if isinstance(value, interface.ListSexpVector):
        names = value.names if value.names is not interface.NULL else range(len(value))
        return {name: _from_r(item) for name, item in zip(names, value, strict=True)}
    if not isinstance(
        value, (interface.FloatSexpVector, interface.IntSexpVector, interface.BoolSexpVector)
    ):
        return None
    doubles = interface.baseenv["as.double"](value)
    numbers = np.array(doubles.memoryview()) if len(doubles) else np.empty(0)
    numbers[np.isnan(numbers)] = np.nan  # R's NA is a NaN that would make NumPy warn.
    if "dim" in value.list_attrs():
        return numbers.reshape(tuple(value.do_slot("dim")), order="F")
    return numbers
