"""Count matrices: CLUTO, Matrix Market, svmlight and SciPy's .npz."""

import io
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from dskclust.io._files.decoding import broken, lines
from dskclust.io._files.file import File, locate, one_line, with_version

_MAX_ROWS = 10**8
_MAX_COLUMNS = 2**31 - 1
_SVMLIGHT = (".svm", ".svmlight", ".libsvm")


def read_matrix(path: Any, *, min_columns: int = 0, zero_based: bool | None = None) -> sp.csr_array:
    """Read a matrix with one row for each document. It is held in memory.

    Parameters
    ----------
    path : str or path
        A file or fsspec URL, compressed or not: CLUTO (``.mat``), Matrix Market (``.mtx``,
        ``.mm``), svmlight (``.svm``, ``.svmlight``, ``.libsvm``) or SciPy's ``.npz``.
    min_columns : int, default 0
        Pad an svmlight matrix to this width, as that format records none.
    zero_based : bool, optional
        Whether svmlight's columns count from 0 or from 1. By default, from 1 unless the file has a
        column 0. Files that belong together need the same: see `read_matrix_and_base`.

    Returns
    -------
    scipy.sparse.csr_array

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "counts.mat")
    ...     _ = path.write_text("2 3 3\\n1 2 3 1\\n2 5\\n")
    ...     is_matrix_file(path), read_matrix(path).toarray().tolist(), read_terms(path)
    (True, [[2.0, 0.0, 1.0], [0.0, 5.0, 0.0]], None)
    """
    return read_matrix_and_base(path, min_columns=min_columns, zero_based=zero_based)[0]


def read_matrix_and_base(
    path: Any, *, min_columns: int = 0, zero_based: bool | None = None
) -> tuple[sp.csr_array, bool | None]:
    """Like `read_matrix`, and also give the `zero_based` that was used: None unless svmlight.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "counts.svm").write_text("0 1:5 2:1\\n")
    ...     matrix, zero_based = read_matrix_and_base(f"{folder}/counts.svm")
    >>> matrix.toarray().tolist(), zero_based
    ([[5.0, 1.0]], False)
    """
    file = locate(path)
    if file.extension not in _READERS:
        raise ValueError(f"{file.name}: a matrix file must end in one of {', '.join(_READERS)}.")
    file = with_version(file)
    with file.unchanged():
        matrix = _READERS[file.extension](file)
    if file.extension in _SVMLIGHT:
        has_zero = bool((matrix.indices == 0).any())
        if has_zero and zero_based is False:
            raise ValueError(f"{file.name} has a column 0, but its columns must count from 1.")
        zero_based = has_zero if zero_based is None else zero_based
        shift = int(not zero_based)
        shape = matrix.shape[0], max(matrix.shape[1] - shift, min_columns)
        matrix = sp.csr_array((matrix.data, matrix.indices - shift, matrix.indptr), shape=shape)
    else:
        zero_based = None
    if 0 in matrix.shape:
        raise ValueError(f"{file.name} holds no documents: the matrix has shape {matrix.shape}.")
    bad = np.flatnonzero(~np.isfinite(matrix.data))
    if len(bad):
        row = np.searchsorted(matrix.indptr, bad[0], "right")
        raise ValueError(f"{file.name}, row {row}: the matrix holds NaN or infinity.")
    matrix.sum_duplicates()
    return matrix, zero_based


def is_matrix_file(path: Any) -> bool:
    """Tell by its name whether `path` is for `read_matrix`.

    Examples
    --------
    >>> is_matrix_file("counts.mtx.gz"), is_matrix_file("news.csv")
    (True, False)
    """
    return File(None, str(path), "").extension in _READERS


def read_terms(path: Any) -> list[str] | None:
    """Read the terms of a matrix from CLUTO's ``.clabel`` file beside it, if there is one.

    For ``counts.mat``, that is ``counts.mat.clabel`` or ``counts.clabel``. See `read_matrix` for
    an example.
    """
    file = locate(path)
    for dropped in range(3 if file.compression else 2):
        beside, name = (f"{s.rsplit('.', dropped)[0]}.clabel" for s in (file.path, file.name))
        if file.fs.isfile(beside):
            text = "".join(lines(with_version(replace(file, path=beside, name=name))))
            return [term.strip() for term in text.rstrip().splitlines()]
    return None


def _read_cluto(file: File) -> sp.csr_array:
    """The header is "rows columns nonzeros", or "rows columns" if every value is written."""
    with file.open() as stream:
        if stream.read(6) == b"MATLAB":
            raise ValueError(f"{file.name} is a MATLAB file, not CLUTO's. Save it as .mtx or .npz.")
    source = lines(file)
    header = next(source, "").split()
    if len(header) not in (2, 3) or not all(n.isdecimal() and len(n) < 19 for n in header):
        raise broken(file, 1, "expected CLUTO's header: the numbers of rows, columns and nonzeros")
    n_rows, n_columns, *n_values = map(int, header)
    if n_columns > _MAX_COLUMNS:
        raise broken(file, 1, f"the limit is {_MAX_COLUMNS:,} columns")
    rows: list[tuple[Any, Any]] = []
    for number, line in enumerate(source, 2):
        if len(rows) < n_rows:
            try:
                rows.append(_cluto_row(line, n_columns, bool(n_values)))
            except ValueError as error:
                raise broken(file, number, one_line(error)) from None
        elif line.strip():
            raise broken(file, number, f"found more than the header's {n_rows} rows")
    indptr = np.cumsum([0, *(len(values) for _, values in rows)])
    # An empty last row leaves no line if the file lacks its final newline.
    if n_values == [indptr[-1]] and len(rows) == n_rows - 1:
        indptr = np.append(indptr, indptr[-1])
    if len(indptr) - 1 != n_rows or n_values not in ([], [indptr[-1]]):
        found = f"{len(rows)} rows and {indptr[-1]} nonzeros"
        raise broken(file, 1, f"the header says {' '.join(header)}, but the file has {found}")
    indices = np.concatenate([np.empty(0, np.int32), *(columns for columns, _ in rows)])
    data = np.concatenate([np.empty(0), *(values for _, values in rows)])
    return sp.csr_array((data, indices, indptr), shape=(n_rows, n_columns))


def _cluto_row(line: str, n_columns: int, is_sparse: bool) -> tuple[Any, Any]:
    numbers = np.array(line.split(), dtype=np.float64)
    if not is_sparse:
        if len(numbers) != n_columns:
            raise ValueError(f"expected {n_columns} values, found {len(numbers)}")
        return np.flatnonzero(numbers).astype(np.int32), numbers[numbers != 0]
    columns = numbers[::2]
    in_range = (columns >= 1) & (columns <= n_columns) & (columns == np.floor(columns))
    if len(numbers) % 2 or not in_range.all():
        raise ValueError(f"expected pairs of a column, from 1 to {n_columns}, and a value")
    return columns.astype(np.int32) - 1, numbers[1::2]


def _with_library(load: Callable[[Any], Any], form: str) -> Callable[[File], sp.csr_array]:
    def read(file: File) -> sp.csr_array:
        with file.open() as stream:
            content = io.BytesIO(stream.read())
        try:
            loaded = load(content)
            if loaded.ndim != 2 or loaded.dtype.kind not in "biuf":
                raise ValueError(f"expected 2-D real numbers, not {loaded.ndim}-D {loaded.dtype}")
            if loaded.shape[0] > _MAX_ROWS or loaded.shape[1] > _MAX_COLUMNS:
                raise ValueError(f"the limits are {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns")
            # Indices out of range would make later steps read beyond their arrays.
            if hasattr(loaded, "check_format"):
                loaded.check_format(full_check=True)
            return sp.csr_array(loaded)
        except _DAMAGE as error:
            raise ValueError(f"{file.name} is not valid {form}: {one_line(error)}") from None

    return read


_DAMAGE = (
    *(ValueError, TypeError, KeyError, OverflowError, MemoryError, EOFError, OSError),
    *(NotImplementedError, zipfile.BadZipFile, zlib.error),
)


def _load_market(content: Any) -> Any:
    from scipy.io import mminfo, mmread

    # SciPy's parser crashes the process on a NUL, a missing last newline or an impossible shape.
    data = content.getvalue() + b"\n"
    if b"\0" in data:
        raise ValueError("it is not text")
    n_rows, n_columns, *_, symmetry = mminfo(io.BytesIO(data))
    if not n_rows or not n_columns or (symmetry != "general" and n_rows != n_columns):
        raise ValueError(f"its header gives a {symmetry} matrix of {n_rows} by {n_columns}")
    return mmread(io.BytesIO(data), spmatrix=False)


def _load_svmlight(content: Any) -> Any:
    from sklearn.datasets import load_svmlight_file

    return load_svmlight_file(content, multilabel=True, zero_based=True)[0]


def _load_npz(content: Any) -> Any:
    if not zipfile.is_zipfile(content):
        raise ValueError("it is not a zip archive")
    content.seek(0)
    with np.load(content, allow_pickle=False) as arrays:
        if len(arrays.files) == 1:
            return np.asarray(arrays[arrays.files[0]])
    content.seek(0)
    return sp.load_npz(content)


_READERS = {
    ".mat": _read_cluto,
    ".npz": _with_library(_load_npz, ".npz"),
    **dict.fromkeys((".mtx", ".mm"), _with_library(_load_market, "Matrix Market")),
    **dict.fromkeys(_SVMLIGHT, _with_library(_load_svmlight, "svmlight")),
}
