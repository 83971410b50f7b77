import gzip
import io

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.io import mmwrite
from sklearn.datasets import dump_svmlight_file

from dskclust.io import is_matrix_file, read_matrix, read_terms

COUNTS = np.array([[2, 0, 0, 1], [0, 0, 0, 0], [0, 5, 0, 0], [0, 0, 0, 0]])


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


FILES = {
    "sparse.mat": b"4 4 3\n 4 1.00  1 2.00\n\n2 5\n\n",
    "unended.MAT": b"4 4 3\r\n1 2 4 1\r\n\r\n2 5\r\n",
    "dense.mat": b"4 4\n2 0 0 1\n0 0 0 0\n0 5 0 0\n0 0 0 0\n\n",
    "sparse.mtx": saved(lambda file: mmwrite(file, sp.coo_array(COUNTS))),
    "unended.mtx": saved(lambda file: mmwrite(file, sp.coo_array(COUNTS))).rstrip() + b" ",
    "dense.mtx": saved(lambda file: mmwrite(file, COUNTS)),
    "a.svm": saved(lambda file: dump_svmlight_file(COUNTS, [0] * 4, file, zero_based=False)),
    "sparse.npz": saved(lambda file: sp.save_npz(file, sp.csc_matrix(COUNTS))),
    "dense.npz": saved(lambda file: np.savez(file, COUNTS)),
}


@pytest.mark.parametrize("name", FILES)
def test_formats(write, name):
    for path in [write(name, FILES[name]), write(f"{name}.gz", gzip.compress(FILES[name]))]:
        matrix = read_matrix(path)
        assert is_matrix_file(path)
        assert isinstance(matrix, sp.csr_array)
        np.testing.assert_array_equal(matrix.toarray(), COUNTS)


def test_terms(write):
    path = write("a.mat.gz", b"")
    assert read_terms(path) is None
    write("a.mat.clabel", "red\r\ncafé\r\n")
    assert read_terms(path) == ["red", "café"]


BEYOND = {"format": "csr", "shape": (1, 2), "data": [1], "indices": [9], "indptr": [0, 1]}
MARKET = "%%MatrixMarket matrix coordinate real general\n"
BROKEN = [
    ("a.mat", "2 2 2\n1 1\n3 1\n", "line 3: expected pairs of a column, from 1 to 2"),
    ("a.mat", "2 2 2\n1 1\n", "the header says 2 2 2, but the file has 1 rows"),
    ("a.mat", "1 2 1\n1 1\n2 1\n", "line 3: found more"),
    ("a.mat", "1 2\n1 nan\n", "row 1: the matrix holds NaN"),
    ("a.mat", "0 2 0\n", "no documents"),
    ("a.mat", "MATLAB 5.0 MAT-file", "MATLAB file"),
    ("a.mtx", MARKET + "2 2 2\n1 1 1\n", "not valid Matrix Market"),
    ("a.mtx", MARKET + "2000000000 2 1\n1 1 1\n", "the limits are"),
    ("a.mtx", MARKET + "2 2 1\n1 1 1\0\n", "not text"),
    ("a.mtx", MARKET.replace("coordinate", "array") + "0 2\n1\n", "0 by 2"),
    ("a.svm", "1 2:x\n", "not valid svmlight"),
    ("a.npz", saved(lambda file: np.savez(file, np.array([{}]))), "allow_pickle=False"),
    ("a.npz", saved(lambda file: np.savez(file, **BEYOND)), "indices must be"),
    ("a.npz", FILES["sparse.npz"][:-30], "not valid .npz"),
    ("a.csv", "1,2", "must end in one of"),
]


@pytest.mark.parametrize(("name", "content", "message"), BROKEN, ids=[case[2] for case in BROKEN])
def test_broken_matrices(write, name, content, message):
    with pytest.raises(ValueError, match=message):
        read_matrix(write(name, content))


def test_missing_matrix(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"a\.mtx: no such file"):
        read_matrix(tmp_path / "a.mtx")
