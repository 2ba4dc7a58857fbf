"""The one adapter: turns a column or a table of any library into pandas.

Missing values, column names, category levels and time zones stay what they were.
"""

import sys
from typing import Any

import numpy as np
lazy import narwhals
lazy import pandas

_R_INTEGER_NA = -(2**31)


def to_pandas(data: Any, name: str) -> Any:
    """Return a column as a Series and a table as a DataFrame.

    Arrays, lists and objects of no known library stay as they are, and a matrix of R or an xarray
    with more axes becomes an array. `axis_labels` tells the user's labels from pandas' defaults.

    >>> import pyarrow
    >>> to_pandas(pyarrow.array(["a", None]).dictionary_encode(), "by").tolist()
    ['a', nan]
    """
    if isinstance(data, np.ndarray | list | tuple) or np.isscalar(data):
        return _with_missing_values_of_r(data) if _is_called_from_r() else data
    if is_pandas(data, "DataFrame") or is_pandas(data, "Series"):
        return _from_pandas(data)
    if is_pandas(data, "Index") or _is(data, "pandas.api.extensions", "ExtensionArray"):
        return _from_pandas(sys.modules["pandas"].Series(data))
    if _is(data, "xarray", "Dataset"):
        return data.to_dataframe()[list(data)]
    if _is(data, "xarray", "DataArray"):
        return data.to_pandas() if data.ndim in (1, 2) else data.to_numpy()
    if _is_from_rpy2(data):
        return _table_from_rpy2(data, name) if is_frame(data) else _from_rpy2(data)
    return _from_narwhals(data, name)


def axis_labels(data: Any) -> list[Any]:
    """Return a pandas Index, or None, for each axis. Only pandas and xarray label their axes."""
    if _is(data, "xarray", "DataArray"):
        return [data.indexes.get(dimension) for dimension in data.dims]
    if _is(data, "xarray", "Dataset"):
        table = to_pandas(data, "data")
        return [table.index if data.indexes else None, table.columns]
    return list(data.axes) if is_pandas(data, "DataFrame") or is_pandas(data, "Series") else []


def is_frame(data: Any) -> bool:
    """Whether data is a table with named columns, of any library."""
    if _is_from_rpy2(data):
        return "data.frame" in data.rclass
    axes = axis_labels(data)
    return hasattr(data, "columns") or (len(axes) == 2 and axes[1] is not None)


def is_pandas(data: object, kind: str) -> bool:
    """Whether data is a pandas "DataFrame", "Series" or "Index", without importing pandas."""
    return _is(data, "pandas", kind)


def _is(data: object, module: str, kind: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(module), kind, ()))


def _table(columns: list[Any], names: Any, index: Any = None) -> Any:
    # By position at first, as names may repeat.
    table = pandas.DataFrame(dict(enumerate(columns)), copy=False)
    table.columns, table.index = names, table.index if index is None else index
    return table


def _from_pandas(data: Any) -> Any:
    """pandas' own columns may hold PyArrow's dictionaries, or integers from reticulate."""
    if data.ndim == 2:
        if not (_is_called_from_r() or any(map(_is_dictionary, set(data.dtypes)))):
            return data
        columns = [_from_pandas(column).array for _, column in data.items()]
        return _table(columns, data.columns, data.index)
    if _is_dictionary(data.dtype):
        values = _from_dictionary(sys.modules["pyarrow"].chunked_array(data))
        return sys.modules["pandas"].Series(values, data.index, name=data.name)
    if _is_called_from_r() and data.dtype == np.int32 and (data == _R_INTEGER_NA).any():
        return data.astype("Int32").mask(data == _R_INTEGER_NA)
    return data


def _from_narwhals(data: Any, name: str) -> Any:
    """Polars' own `to_pandas` would need PyArrow."""
    if _is(data, "pyarrow", "RecordBatch"):
        data = sys.modules["pyarrow"].table(data)
    elif _is(data, "pyarrow", "Array"):
        data = sys.modules["pyarrow"].chunked_array([data])
    opened = narwhals.from_native(data, pass_through=True, allow_series=True)
    if isinstance(opened, narwhals.LazyFrame):
        raise TypeError(f"{name} is a lazy frame. Collect it first.")
    if isinstance(opened, narwhals.DataFrame):
        return _table([*map(_narwhals_column, opened.iter_columns())], opened.columns)
    if isinstance(opened, narwhals.Series) and not opened.dtype.is_nested():
        return pandas.Series(_narwhals_column(opened), name=opened.name or None)
    return data


def _narwhals_column(column: Any) -> Any:
    dtype = column.dtype
    if _is_dictionary(getattr(column.to_native(), "type", None)):
        return _from_dictionary(column.to_native())
    if isinstance(dtype, narwhals.Enum):
        return pandas.Categorical(column.to_numpy(), dtype.categories, ordered=True)
    if isinstance(dtype, narwhals.Categorical):
        return pandas.Categorical(column.to_numpy())
    if getattr(dtype, "time_zone", None):
        return pandas.DatetimeIndex(column.to_numpy(), tz="UTC").tz_convert(dtype.time_zone)
    if dtype.is_nested():
        return column.to_list()
    if (dtype.is_integer() or isinstance(dtype, narwhals.Boolean)) and column.null_count():
        return pandas.array(column.to_list())
    return column.to_numpy()


def _is_dictionary(dtype: object) -> bool:
    return _is(getattr(dtype, "pyarrow_dtype", dtype), "pyarrow", "DictionaryType")


def _from_dictionary(chunks: Any) -> Any:
    """PyArrow's `to_numpy` gives nulls a category, and `to_pandas` refuses a null category."""
    column = chunks.combine_chunks()
    levels = column.dictionary.drop_null().unique().to_pandas()
    return pandas.Categorical(column.dictionary_decode().to_pandas(), levels, column.type.ordered)


def _is_called_from_r() -> bool:
    """reticulate adds this module to the Python that it starts."""
    return "rpycall" in sys.modules


def _with_missing_values_of_r(data: Any) -> Any:
    """reticulate passes an integer NA as −2³¹, and that of a vector of text or a factor as "NA".

    A logical NA arrives as a plain True or False, so nothing can restore it.
    """
    if isinstance(data, np.ndarray):
        has_missing = data.dtype == np.int32 and (data == _R_INTEGER_NA).any()
        return np.where(data == _R_INTEGER_NA, np.nan, data) if has_missing else data
    if isinstance(data, list):
        return [
            None if isinstance(cell, str) and cell == "NA" else _with_missing_values_of_r(cell)
            for cell in data
        ]
    return np.nan if isinstance(data, int) and data == _R_INTEGER_NA else data


def _is_from_rpy2(data: object) -> bool:
    return hasattr(type(data), "rclass")


def _table_from_rpy2(frame: Any, name: str) -> Any:
    from rpy2.rinterface import baseenv

    columns = [_from_rpy2(baseenv["[["](frame, k + 1)) for k in range(len(frame))]
    if any(column.size != len(column) for column in columns):
        raise ValueError(f"{name} has a matrix as one of its columns. Split it.")
    # R's scale makes a matrix of one column.
    columns = [column.ravel() if isinstance(column, np.ndarray) else column for column in columns]
    return _table(columns, list(baseenv["names"](frame)))


def _from_rpy2(vector: Any) -> Any:
    """R marks a missing integer by a valid one, and holds factors and dates as numbers."""
    from rpy2.rinterface import NA_Character, baseenv

    def doubles(**options: str) -> Any:
        found = np.array([*baseenv["as.double"](vector, **options)])
        return np.where(np.isnan(found), np.nan, found)  # R's own NaN makes NumPy warn.

    def text(strings: Any) -> Any:
        cells = baseenv["as.character"](strings)
        return np.array([None if cell is NA_Character else cell for cell in cells], dtype=object)

    classes, shape = set(vector.rclass), baseenv["dim"](vector)
    is_number = baseenv["is.numeric"](vector)[0] or baseenv["is.logical"](vector)[0]
    if shape:
        return (doubles() if is_number else text(vector)).reshape(tuple(shape), order="F")
    if "factor" in classes:
        levels = [level for level in text(baseenv["levels"](vector)) if level is not None]
        return pandas.Series(pandas.Categorical(text(vector), levels, "ordered" in classes))
    if "Date" in classes:
        return pandas.Series(pandas.to_datetime(doubles(), unit="D"))
    if "POSIXt" in classes:
        zone = next(iter(text(baseenv["attr"](vector, "tzone"))), None) or "UTC"
        return pandas.Series(pandas.to_datetime(doubles(), unit="s", utc=True).tz_convert(zone))
    if "difftime" in classes:
        return pandas.Series(pandas.to_timedelta(doubles(units="secs"), unit="s"))
    dtype = "Int32" if "integer" in classes else "boolean" if "logical" in classes else None
    return pandas.Series(doubles() if is_number else text(vector), dtype=dtype)
