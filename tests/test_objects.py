"""Arrays, lists, strings, indicators and meshes on their way into a template, and reports on their way out."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.spatial
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal, norm

import tmbpy
from probes import TEMPLATES, differences

CUBE = np.arange(24.0).reshape(2, 3, 4) / 10
LINKS = scipy.sparse.coo_array(([1.0, 0.0, 2.0, 3.0], ([0, 1, 2, 2], [1, 1, 0, 0])), shape=(3, 2))
SETTINGS = {"weight": 4, "label": "cod", "cube": CUBE, "inner": {"links": LINKS}}
LISTS = {"name": "lists", "matrices": [np.eye(2), [[1, 2, 3]]], "settings": SETTINGS}
LISTS |= {"y": [1, 2, 3], "group": pd.Categorical(["b", "a", "b"], ["a", "b", "c"])}


@pytest.fixture(scope="module")
def model():
    return tmbpy.compile(TEMPLATES / "objects.cpp")


def test_arrays_keep_their_indices(model):
    a, k = CUBE, np.arange(8).reshape(2, 1, 2, 2)
    fit = tmbpy.fit(model, {"name": "arrays", "a": a, "k": k}, {"b": 0 * a})
    written = np.zeros((2, 3, 4))
    written[..., 1], written[:, 0, 3], written[1, 2, 0], written[..., 2] = a[..., 2], a[:, 1, 0] ** 2, a[1, 0, 1], 1
    expected = {
        "a": a,
        "k": k,
        "written": written,
        "reshaped": a.reshape(6, 4, order="F"),
        "resized": a[..., 1],
        "shape": [2, 4, 24, 3, 5, 1],
        "a.perm(order)": a.transpose(1, 2, 0),
        "a.transpose()": a.T,
        "a.rotate(1)": np.moveaxis(a, -1, 0),
        "a.rotate(-1)": np.moveaxis(a, 0, -1),
        "a.matrix()": a.reshape(2, 12, order="F"),
        "a.vec()": a.ravel("F"),
        "a * b - a / Type(2)": a * a - a / 2,
        "exp(a).sum()": np.exp(a).sum(),
    }
    for name, value in expected.items():
        assert fit.report[name].shape == np.shape(value), name
        assert_allclose(fit.report[name], value, atol=1e-7, err_msg=name)
    assert_allclose(fit.estimates["b.transpose()"], a.T, atol=1e-7)
    assert_allclose(fit.std_errors["b.transpose()"], np.ones((4, 3, 2)))


def test_lists_reach_a_struct_and_come_back(model):
    fit = tmbpy.fit(model, LISTS)
    report = fit.report
    assert [matrix.tolist() for matrix in report["copies"]] == [[[1, 0], [0, 1]], [[1, 2, 3]]]
    assert [part.tolist() for part in report["nested"][0]] == [[2], [1, 3]]
    assert (report["settings.label"], list(report["flags"]), report["NLEVELS(group)"]) == ("cod", [1, 0], 3)
    assert_array_equal(report["settings.facts"], [4, 1, 1, 0, 1])
    assert_array_equal(report["settings.cube"], CUBE)
    assert_array_equal(report["settings.links"].toarray(), [[0, 1], [0, 0], [5, 0]])
    assert report["settings.links"].nnz == 3
    assert_allclose(fit.std_errors["mu * copies(i).sum()"], [1, 3])
    assert_allclose(fit.std_errors["copies(1) * mu"], [[0.5, 1, 1.5]])


def test_a_missing_value_passes_each_test_for_one(model):
    with pytest.warns(tmbpy.TemplateWarning, match="2 of y are missing"):
        report = tmbpy.Objective(model, LISTS | {"y": [np.nan, np.inf, None]}).report()
    assert_array_equal(report["missing"], [[1, 1, 1], [0, 0, 1], [1, 1, 1]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"matrices": [np.eye(2), "text"]}, r"data\['matrices'\]\[1\]"),
        ({"settings": SETTINGS | {"inner": {}}}, "links"),
        ({"settings": {"label": "cod"}}, "weight"),
        ({"settings": SETTINGS | {"label": 1}}, "label"),
        ({"name": 1}, "DATA_STRING"),
        ({"name": "index"}, "index 2"),
        ({"name": "rank"}, "3 indices"),
        ({"name": "slice"}, "column 3"),
        ({"name": "assignment"}, "assignment to an array"),
        ({"name": "perm"}, "perm needs each"),
    ],
)
def test_a_mistake_is_named(model, change, message):
    with pytest.raises(tmbpy.TmbpyError, match=message):
        tmbpy.Objective(model, LISTS | change)


def test_indicators_weigh_densities_and_tails(model):
    y = np.array([0.5, -1, 2])
    data = {"name": "indicators", "y": y, "z": [[1, 2], [3, 4]]}
    assert tmbpy.Objective(model, data).fn([0.2]) == pytest.approx(0.6 - norm.logpdf(y, 0.2).sum())
    obj = tmbpy.Objective(model, data, {"mu": 0.2, "keep": [1, 0, 0, 0, 1, 0, 0, 0, 1, 2, 0, 1], "keep_z": np.zeros(4)})
    assert obj.fn(obj.par) == pytest.approx(-norm.logpdf(0.3) - norm.logcdf(-1.2) - norm.logsf(1.8))
    assert {name: list(value) for name, value in obj.report().items()} == {
        "last.cdf_upper": [0, 1],
        "keep.order()": [1, 2, 0],
        "keep_z.dim": [2, 2],
    }


def test_data_among_the_parameters_are_read_as_parameters(model):
    y, z = np.array([0.5, -1, 2]), np.array([[1, 2], [3, 4]])
    obj = tmbpy.Objective(model, {"name": "indicators"}, {"mu": 0.2, "y": y, "z": z})
    assert_allclose(obj.gr(obj.par), np.r_[3 - (y - 0.2).sum(), y - 0.2, 0, 0.2, 0, 0])


def test_the_spde_precisions_are_those_of_finite_elements(model):
    points = np.random.default_rng(1).uniform(size=(9, 2))
    corners = scipy.spatial.Delaunay(points).simplices
    # The gradients of a triangle's hat functions come from inverting its barycentric map.
    barycentric = np.concatenate([np.ones((len(corners), 3, 1)), points[corners]], axis=2)
    slopes, areas = np.linalg.inv(barycentric)[:, 1:], abs(np.linalg.det(barycentric)) / 2
    mass = np.diag(np.bincount(corners.ravel(), np.repeat(areas, 3)) / 3)

    def stiffness(metric):
        total = np.zeros((9, 9))
        for vertices, slope, area in zip(corners, slopes, areas, strict=True):
            total[np.ix_(vertices, vertices)] += area * slope.T @ metric @ slope
        return total

    def precision(log_kappa, metric):
        root = np.exp(2 * log_kappa) * mass + stiffness(metric)
        return root @ np.linalg.inv(mass) @ root

    def nll(par):
        metric = par[1:5].reshape(2, 2)
        precisions = precision(par[0], np.eye(2)), precision(par[0], (metric + metric.T) / 2)
        return -sum(multivariate_normal(cov=np.linalg.inv(q)).logpdf(par[5:]) for q in precisions)

    sparse, plain = scipy.sparse.csr_array, stiffness(np.eye(2))
    mesh = {"M0": sparse(mass), "M1": sparse(plain), "M2": sparse(plain @ np.linalg.inv(mass) @ plain)}
    triangles = {"n_s": 9, "n_tri": len(corners), "Tri_Area": areas, "TV": corners}
    triangles |= {f"E{k}": points[corners[:, k - 1]] - points[corners[:, k - 2]] for k in range(3)}
    triangles |= {"G0": sparse(mass), "G0_inv": sparse(np.linalg.inv(mass))}
    data = {"name": "spde", "mesh": mesh, "triangles": triangles}
    obj = tmbpy.Objective(model, data, {"H": np.eye(2), "x": np.zeros(9)})
    par = np.r_[1.1, 1.5, 0.4, 0.4, 0.8, np.sin(np.arange(9)) / 10]
    assert_allclose(obj.report(par)["Q"].toarray(), precision(1.1, np.eye(2)), atol=1e-8)
    assert_allclose(obj.report(par)["stretched"].toarray(), precision(1.1, par[1:5].reshape(2, 2)), atol=1e-8)
    assert obj.fn(par) == pytest.approx(nll(par), rel=1e-9)
    assert_allclose(obj.gr(par), differences(nll, par), rtol=1e-6)
