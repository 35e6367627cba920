from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import tmbpy

GOOD = {"x": [1.0, 0, 1], "k": [2, 0, 1]}


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame(GOOD | {"unused": ["a", "b", "c"]}),
        pl.DataFrame(GOOD | {"unused": ["a", "b", "c"]}),
        {"x": np.array([True, False, True]), "k": np.array([1, 9, 0, 9, 2], np.float32)[::-2]},
        {"x": pd.Series([1, 0, 1], dtype="Int64"), "k": pd.Series(["z", "a", "m"], dtype="category")},
        {"x": np.array([[1], [0], [1]]), "k": (2, 0, 1), "unused": {"nested": None}},
        pd.DataFrame({"x": [True, False, True], "k": ["z", "a", "m"]}, index=[7, 3, 5]).convert_dtypes(),
        pl.DataFrame({"x": [Decimal(1), Decimal(0), Decimal(1)], "k": ["z", "a", "m"]}),
        np.array([(1, 2), (0, 0), (1, 1)], [("x", ">f4"), ("k", "u1")]),
        {"x": scipy.sparse.coo_array([1, 0, 1]), "k": ["3A", "1A", "2B"]},
        {"x": pd.arrays.SparseArray([1, 0, 1]), "k": pl.Series([2, 0, 1], dtype=pl.UInt8)},
    ],
)
def test_data_come_in_many_containers(echo_inputs, data):
    report = tmbpy.Objective(echo_inputs, data).report()
    assert {name: list(report[name]) for name in GOOD} == GOOD


@pytest.mark.parametrize(
    "x",
    [
        [1, None],
        *(pd.Series([1, pd.NA], dtype=dtype) for dtype in ("Float32", "Int8", "boolean")),
        pl.Series([1, None]),
        pl.Series([True, None]),
        np.ma.array([1, 9], mask=[0, 1]),
        np.ma.array([1, "?"], object, mask=[0, 1]),
        [np.ma.array([1, 9], mask=[0, 1])],
    ],
)
def test_missing_values_are_nan(echo_inputs, x):
    np.testing.assert_equal(tmbpy.Objective(echo_inputs, GOOD | {"x": x}).report()["x"], [1, np.nan])


def test_matrices_keep_their_indices_and_flat_vectors_are_column_major(template):
    model = template("""
        DATA_MATRIX(a); PARAMETER_MATRIX(m);
        Type corner = a(0, 2); matrix<Type> twice = m + m;
        REPORT(a); REPORT(corner); ADREPORT(twice);
        return (m - a).squaredNorm() / 2;
    """)
    a = np.arange(6.0).reshape(2, 3)
    for ordered in (a, np.asfortranarray(a)):
        assert list(tmbpy.Objective(model, {"a": ordered}, {"m": ordered}).par) == [0, 3, 1, 4, 2, 5]
        fit = tmbpy.fit(model, {"a": ordered}, {"m": 0 * a})
        np.testing.assert_allclose(
            [fit.report["a"], fit.estimates["m"], fit.estimates["twice"] / 2], [a] * 3, atol=1e-7
        )
        assert (fit.report["corner"], fit.summary().loc["m[1, 0]", "estimate"]) == pytest.approx((2, 3))


@pytest.fixture(scope="module")
def indexed(template):
    return template("""
        DATA_MATRIX(X); DATA_SPARSE_MATRIX(S); DATA_IVECTOR(site); DATA_VECTOR(y); PARAMETER_VECTOR(u, 3);
        REPORT(X); REPORT(S);
        vector<Type> mean = u(site);
        return -sum(dnorm(y, mean, Type(1), true));
    """)


MATRIX = np.array([[1.0, 0, 2], [0, 3, 0]])
INDEXED = {"X": MATRIX, "S": scipy.sparse.eye(2), "site": [0, 2, 1], "y": [3, 3, 1]}


@pytest.mark.parametrize(
    "matrix",
    [
        MATRIX.tolist(),
        MATRIX.astype(np.float32).T.copy().T,
        np.kron(MATRIX[::-1], np.ones((2, 2), int))[::-2, ::2],
        pd.DataFrame(MATRIX).convert_dtypes(),
        pd.DataFrame(MATRIX).astype({0: bool, 2: "category"}),
        pl.DataFrame(MATRIX).cast({"column_0": pl.Boolean, "column_1": pl.Int8}),
    ],
)
def test_a_matrix_comes_in_many_containers(indexed, matrix):
    np.testing.assert_array_equal(tmbpy.Objective(indexed, INDEXED | {"X": matrix}).report()["X"], MATRIX)


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"])
def test_every_sparse_format_is_read(indexed, format, kind):
    sparse = getattr(scipy.sparse, f"{format}_{kind}")(MATRIX.astype(np.int8))
    np.testing.assert_array_equal(tmbpy.Objective(indexed, INDEXED | {"S": sparse}).report()["S"].toarray(), MATRIX)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"site": [1, 3, 2]}, r"\ndata\['site'\]\[1\] is 3; if that entry counts from 1, subtract 1"),
        ({"site": [0, 1, -1]}, r"\ndata\['site'\]\[2\] is -1\n"),
        ({"y": [1, 2]}, r"length 2 and length 3\n.*\ndata\['y'\] has length 2"),
        ({"X": [1, 2]}, r"needs a matrix, but data\['X'\] has length 2"),
    ],
)
def test_a_wrong_index_or_shape_is_traced_to_its_entry(indexed, change, message):
    with pytest.raises(tmbpy.TmbpyError, match=message):
        tmbpy.Objective(indexed, INDEXED | change)


def test_python_overrides_the_templates_defaults(echo_inputs):
    def start(data=GOOD, **parameters):
        report = tmbpy.Objective(echo_inputs, data, parameters).report()
        return report["weight"], report["alpha"], list(report["b"])

    assert start() == (2.5, 1, [4, 4, 4])
    assert start(GOOD | {"weight": 3}, alpha=7, b=5) == (3, 7, [5, 5, 5])
    assert start(b=[8, 9], unrelated=1) == (2.5, 1, [8, 9])


def test_later_changes_to_the_users_arrays_have_no_effect(two_levels):
    y = np.array([1.0, 3])
    fit = tmbpy.fit(two_levels, {"y": y})
    y += 100
    assert tmbpy.sample(fit, seed=1).draws["mu"].mean() == pytest.approx(2, abs=0.2)


def test_adreports_in_a_loop_collect_and_one_that_reuses_a_parameters_name_is_kept(template):
    model = template("""
        PARAMETER(sigma); Type nll = sigma * sigma / 2;
        for (int i = 1; i < 4; i++) { Type each = i * sigma + i; ADREPORT(each); }
        sigma = 2 * exp(sigma); ADREPORT(sigma);
        return nll;
    """)
    estimates = tmbpy.fit(model, {}).estimates
    assert (estimates["sigma"], estimates["ADREPORT(sigma)"], list(estimates["each"])) == (0, 2, [1, 2, 3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": {"X": [1], "k": [0]}}, r"DATA_VECTOR\(x\) finds no data\['x'\]; did you mean 'X'"),
        ({"data": GOOD | {"k": [1, np.nan, 2]}}, r"DATA_IVECTOR\(k\) needs whole numbers, but data\['k'\]\[1\] is nan"),
        ({"data": GOOD | {"k": [1, 1.5]}}, r"data\['k'\]\[1\] is 1.5"),
        ({"data": GOOD | {"k": [1, 2**40]}}, r"below 2\^31, but data\['k'\]\[1\] is 1099511627776"),
        ({"data": GOOD | {"x": pd.Series(["1,5", "2"])}}, r"needs numbers, but data\['x'\]\[0\] is the text '1,5'"),
        ({"data": GOOD | {"x": pd.Categorical([10, 20])}}, r"needs measurements, but data\['x'\] is categorical"),
        ({"data": GOOD | {"x": pd.Series(["a", "b"])}}, r"needs measurements, but data\['x'\] is categorical or text"),
        ({"data": GOOD | {"k": pl.Series(["10", "9"])}}, r"data\['k'\]\[0\] is the text '10'"),
        ({"data": GOOD | {"k": pd.Series([1, None], dtype="Int64")}}, r"data\['k'\]\[1\] is nan"),
        ({"data": GOOD | {"k": pl.Series(["a", None])}}, r"data\['k'\]\[1\] is nan"),
        ({"data": pd.DataFrame([[1, 2, 0]], columns=["x", "x", "k"])}, r"several columns called 'x'"),
        ({"data": GOOD | {"x": pl.DataFrame({"a": [1.0], "b": [date(2020, 1, 1)]})}}, r"data\['x'\]\['b'\] holds"),
        ({"map": {"b": [True, False, True]}}, r"needs integer codes"),
        ({"data": GOOD | {"x": [[1], [2, 3]]}}, r"data\['x'\] has rows of different lengths"),
        (
            {"data": GOOD | {"x": np.array(["2020-01-01"], "datetime64[D]")}},
            r"data\['x'\] holds values of type datetime",
        ),
        ({"data": GOOD | {"weight": [1, 2]}}, r"needs one number, but data\['weight'\] has length 2"),
        ({"data": GOOD | {"wieght": 1}}, r"does not read data\['wieght'\]; did you mean 'weight'"),
        ({"parameters": {"alpah": 1}}, r"does not read parameters\['alpah'\]; did you mean 'alpha'"),
        ({"parameters": {"b": [1, np.nan, 1]}}, r"the start value of b\[1\] is nan"),
        ({"random": ["alpah"]}, r"random names 'alpah'.*did you mean 'alpha'"),
        ({"map": {"c": [0]}}, r"map names 'c'.*there are 'alpha' and 'b'"),
        ({"map": {"alpah": -1}}, r"map names 'alpah'.*did you mean 'alpha'"),
        ({"bounds": {"alpah": (0, 1)}}, r"bounds names 'alpah'.*did you mean 'alpha'"),
        ({"parameters": {"b": [0] * 5}, "map": {"b": [0, 1, 2]}}, r"map\['b'\] has length 3, but .* b has length 5"),
        ({"map": {"b": [0, 1]}}, r"map\['b'\] has length 2, but the parameter b has length 3"),
        ({"map": {"b": [0, 0.5, 1]}}, r"map\['b'\]\[1\] is 0.5"),
        ({"bounds": {"b": ([0, 0], 9)}}, r"bounds\['b'\] has length 2, but the parameter b has length 3"),
        ({"bounds": {"alpha": (2, 1)}}, r"the bounds of alpha are 2 and 1"),
        ({"bounds": {"alpha": (np.nan, 1)}}, r"the bounds of alpha are nan and 1"),
        ({"parameters": {"b": [1, 2]}, "bounds": {"b": [(0, 2), (1, 3)]}}, "looks like a pair for each element"),
        ({"bounds": {"alpha": 1}}, r"bounds\['alpha'\] must be a pair"),
        ({"bounds": {"b": (0, 1)}, "random": "b"}, r"bounds names the random effect 'b'"),
    ],
)
def test_a_mistake_is_reported_in_the_users_names(echo_inputs, arguments, message):
    with pytest.raises(tmbpy.InputError, match=message):
        tmbpy.fit(echo_inputs, **({"data": GOOD} | arguments))


def test_a_plain_tmb_vector_needs_start_values(template):
    with pytest.raises(tmbpy.InputError, match=r"PARAMETER_VECTOR\(u\) needs start values"):
        tmbpy.fit(template("PARAMETER_VECTOR(u); return u.sum();"), {})
