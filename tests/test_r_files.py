"""Files that R wrote from the values in r_files/write.R, and inputs in the forms that R's users have."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import tmbpy

FILES = Path(__file__).parent / "r_files"
GENERAL = [[1, 2, 3], [0, 0, 0]]
SYMMETRIC = np.array([[4, 1, 0], [1, 5, 2], [0, 2, 6]])

PARTS = """#include <TMB.hpp>
template <class Type> struct parts_t {
  vector<Type> x; vector<int> f; vector<matrix<Type>> blocks;
  parts_t(SEXP list) {
    SEXP frame = getListElement(list, "frame"), items = getListElement(list, "blocks");
    x = asVector<Type>(getListElement(frame, "x"));
    f = asVector<int>(VECTOR_ELT(frame, 1));
    blocks.resize(LENGTH(items));
    for (int i = 0; i < LENGTH(items); i++) blocks(i) = asMatrix<Type>(VECTOR_ELT(items, i));
  }
};
"""


@pytest.fixture(scope="module")
def workspace():
    return tmbpy.read_r(FILES / "workspace.RData")


@pytest.fixture(scope="module")
def echo(source):
    body = """
        DATA_VECTOR(y); DATA_IVECTOR(count); DATA_VECTOR(flag); DATA_IVECTOR(down); DATA_INTEGER(n); DATA_FACTOR(group);
        DATA_MATRIX(X); DATA_ARRAY(A); DATA_SPARSE_MATRIX(Q); DATA_STRING(family); DATA_VECTOR(empty);
        DATA_STRUCT(parts, parts_t); PARAMETER(mu); PARAMETER_MATRIX(B);
        vector<int> missing(3);
        missing << R_IsNA(asDouble(y(1))), count(1) == NA_INTEGER, R_IsNA(asDouble(flag(2)));
        int levels = NLEVELS(group);
        Type corner = A(1, 2, 0);
        REPORT(missing); REPORT(levels); REPORT(corner); REPORT(down); REPORT(n); REPORT(group); REPORT(X); REPORT(Q);
        REPORT(family); REPORT(empty); REPORT(parts.x); REPORT(parts.f); REPORT(parts.blocks); REPORT(B);
        Type nll = (B.array() * B.array()).sum();
        for (int i = 0; i < y.size(); i++) if (!R_IsNA(asDouble(y(i)))) nll -= dnorm(y(i), mu, Type(1), true);
        return nll;
    """
    return tmbpy.compile(source(body, before=PARTS))


@pytest.mark.parametrize("name", ["data.rds", "data.rda", None])
def test_a_template_sees_what_r_would_show_it(echo, workspace, name):
    data = FILES / name if name else workspace["data"]
    obj = tmbpy.Objective(echo, data, workspace["parameters"], map=workspace["map"])
    assert_array_equal(obj.par, [0, 3, 2.5])
    report = obj.report([0, 7, 8])
    expected = {"missing": [1, 1, 1], "levels": 3, "corner": 3, "down": [5, 4, 3, 2, 1], "n": 2, "group": [0, 2, 0, 0]}
    expected |= {"X": [[1, 3, 5], [2, 4, 6]], "family": "Poisson é", "empty": [], "B": [[8, 7], [2, 8]]}
    for key, value in (expected | {"parts.x": [0.5, 1], "parts.f": [1, 0]}).items():
        assert_array_equal(report[key], value, key)
    assert_array_equal(report["Q"].toarray(), SYMMETRIC)
    assert [block.tolist() for block in report["parts.blocks"]] == [[[1, 0], [0, 1]], GENERAL]
    assert obj.fn([0, 0, 0]) == pytest.approx(4 + 6.5 / 2 + 1.5 * np.log(2 * np.pi))


def test_the_matrix_package_s_classes_are_filled_in(workspace):
    matrices = workspace["matrices"]
    expected = {"general": GENERAL, "symmetric": SYMMETRIC, "unit": [[1, 7, 0], [0, 1, 8], [0, 0, 1]]}
    for name, value in (expected | {"pattern": SYMMETRIC > 0, "identity": np.eye(3)}).items():
        for matrix in matrices[name]:
            assert_array_equal(matrix.toarray() if scipy.sparse.issparse(matrix) else matrix, value, name)
    assert matrices["stored_zero"].nnz == 2


def test_factors_and_frames_are_those_of_pandas(workspace):
    data = workspace["data"]
    assert list(data["group"].categories) == ["b", "unused", "a"]
    expected = pd.DataFrame({"x": [0.5, 1], "f": pd.Categorical(["z", "y"]), "note": ["p", None]})
    pd.testing.assert_frame_equal(data["parts"]["frame"], expected)


def test_odd_objects_matter_only_if_the_template_reads_them(echo, workspace):
    odd = workspace["odd"]
    assert list(odd) == ["[[1]]", "a", "[[3]]", "nothing", "f", "g", "latin", "texts"]
    assert (odd["a"], odd["nothing"], odd["latin"], odd["texts"]) == ([2], None, "é", ["p", None])
    data = workspace["data"] | odd
    assert tmbpy.Objective(echo, data, workspace["parameters"]).par.size == 5
    for name, message in {"f": "'y'.* is an R formula", "nothing": "'y'.* is None"}.items():
        with pytest.raises(tmbpy.InputError, match=message):
            tmbpy.Objective(echo, data | {"y": odd[name]}, workspace["parameters"])


@pytest.mark.parametrize(
    ("dtype", "codes", "levels"), [(pl.Categorical, [2, 0, 2, 1], 3), (pl.Enum(["d", "c", "b", "a"]), [1, 3, 1, 2], 4)]
)
def test_polars_categories_become_codes(echo, workspace, dtype, codes, levels):
    frame = pl.DataFrame({"x": [1.0, 2, 3, 4], "f": pl.Series(["c", "a", "c", "b"], dtype=dtype)})
    data = workspace["data"] | {"group": frame["f"], "parts": {"frame": frame, "blocks": []}}
    obj = tmbpy.Objective(echo, data, workspace["parameters"])
    report = obj.report(obj.par)
    assert (list(report["group"]), list(report["parts.f"]), report["levels"]) == (codes, codes, levels)


def test_a_file_cut_anywhere_is_refused(tmp_path):
    packed = (FILES / "data.rda").read_bytes()
    for content in (packed, gzip.decompress(packed)):
        for size in [*range(8, len(content), 23), len(content) - 1]:
            (tmp_path / "cut.rda").write_bytes(content[:size])
            with pytest.raises(tmbpy.InputError, match=r"cut\.rda: it is cut short or damaged"):
                tmbpy.read_r(tmp_path / "cut.rda")


def test_other_files_are_refused_with_the_reason():
    with pytest.raises(tmbpy.InputError, match=r"write\.R: it was not written by R's save"):
        tmbpy.read_r(FILES / "write.R")
    with pytest.raises(tmbpy.InputError, match=r"cannot be parsed .*RAW"):
        tmbpy.read_r(FILES / "raw.rds")
    with pytest.raises(FileNotFoundError, match=r"absent\.rds"):
        tmbpy.read_r(FILES / "absent.rds")
