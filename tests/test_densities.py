"""The classes of density::, against their dense covariances."""

from functools import reduce

import numpy as np
import pytest
import scipy.linalg
from numpy.linalg import inv
from scipy.special import expit

import tmbpy
from probes import POINT, TEMPLATES, Probe, band, covariance, lags, wave


def psi(p):
    return -0.8 * expit(p[1])


def ar1(n, p):
    return np.tanh(p[0]) ** lags(n)


def ark(n, p):
    """By the Yule-Walker equations, as a Lyapunov equation."""
    companion = np.eye(max(n, 3), k=-1)
    companion[0, :3] = 0.5 * np.tanh(p[0]), psi(p), 0.2 * np.tanh(p[2])
    cov = scipy.linalg.solve_discrete_lyapunov(companion, np.diag(np.eye(len(companion))[0]))
    return cov[:n, :n] / cov[0, 0]


def unstructured(p):
    lower = np.eye(4)
    lower[np.tril_indices(4, -1)] = wave(6, 1, p).ravel()
    return scaled(lower @ lower.T, 1 / np.linalg.norm(lower, axis=1))


def continuous_ar2(p):
    scale, times = np.exp(p[2]), [0, 0.5, 1.7, 2.5]
    drift, stationary = np.array([[0, 1], [-(scale**-2), 2 * psi(p) / scale]]), np.diag([1, scale**-2])

    def between(t, s):
        return scipy.linalg.expm(drift * (t - s)) @ stationary if t >= s else between(s, t).T

    return np.block([[between(t, s) for s in times] for t in times])


def lattice(p):
    neighbours = np.kron(lags(3) == 1, np.eye(2)) + np.kron(np.eye(3), lags(2))
    return inv(np.diag(neighbours.sum(0) + np.exp(p[2])) - neighbours)


def scaled(cov, scales):
    return cov * np.outer(scales, scales)


COVARIANCES = {
    "N01": lambda p: np.eye(4),
    "MVNORM": lambda p: covariance(4, p),
    "MVNORM_large": lambda p: covariance(17, p),
    "UNSTRUCTURED_CORR": unstructured,
    "AR1": lambda p: ar1(5, p),
    "AR1_of_one": lambda p: ar1(1, p),
    "AR1_of_columns": lambda p: np.kron(ar1(3, p), np.eye(2)),
    "AR1_of_MVNORM": lambda p: np.kron(ar1(4, p), covariance(3, p)),
    "AR1_of_AR1": lambda p: np.kron(ar1(4, p), psi(p) ** lags(3)),
    "ARk": lambda p: ark(7, p),
    "ARk_short": lambda p: ark(2, p),
    "contAR2": continuous_ar2,
    "GMRF": lambda p: inv(band(4, p)),
    "GMRF_large": lambda p: inv(band(9, p)),
    "GMRF_squared": lambda p: inv(band(6, p) @ band(6, p)),
    "GMRF_lattice": lattice,
    "SCALE": lambda p: np.exp(2 * p[2]) * ar1(4, p),
    "VECSCALE": lambda p: scaled(inv(band(4, p)), np.exp(wave(4, 1, p))),
    "SEPARABLE": lambda p: np.kron(ar1(3, p), inv(band(5, p))),
    "SEPARABLE_white": lambda p: np.kron(np.eye(2), ar1(3, p)),
    "SEPARABLE_nested": lambda p: reduce(
        np.kron,
        [np.exp(2 * p[2]) * inv(band(3, p)), scaled(psi(p) ** lags(4), np.exp(wave(4, 1, p))), covariance(2, p)],
    ),
}


def nll(cov, x):
    return (np.linalg.slogdet(2 * np.pi * cov)[1] + x @ np.linalg.solve(cov, x)) / 2


@pytest.fixture(scope="module")
def model():
    return tmbpy.compile(TEMPLATES / "densities.cpp")


def probe(model, name, mixed):
    def expected(p, q):
        cov = COVARIANCES[name](p)
        x = wave(len(cov), 1, q).ravel()
        return nll(cov, x), np.linalg.solve(cov, x)

    return Probe(model, name, expected, mixed)


@pytest.mark.parametrize("name", COVARIANCES)
def test_a_density_has_its_covariance(model, name):
    probe(model, name, mixed=False).check()


@pytest.mark.parametrize("name", ["MVNORM", "MVNORM_large", "GMRF", "GMRF_large", "SEPARABLE"])
def test_a_covariance_may_depend_on_random_effects(model, name):
    probe(model, name, mixed=True).check()


@pytest.mark.parametrize("name", COVARIANCES)
def test_draws_have_the_covariance(model, name):
    point = np.array([0.9, 0.5, -0.6, 0, 0, 0])
    cov = COVARIANCES[name](point)
    draws = probe(model, name, mixed=False).joint.simulate(point, seed=1)["results"].reshape(4000, len(cov))
    white = np.linalg.solve(np.linalg.cholesky(cov), draws.T)
    scores = (white @ white.T / 4000 - np.eye(len(cov))) / np.sqrt((1 + np.eye(len(cov))) / 4000)
    assert abs(scores).max() < 4.5


def test_the_other_methods(model):
    def expected(p, q):
        x, cov, precision = wave(4, 1, q).ravel(), covariance(4, p), band(4, p)
        kept, variance = np.ix_([0, 2, 3], [0, 2, 3]), np.diag(inv(precision))
        yield from (cov, x @ inv(cov) @ x, nll(cov[kept], x[[0, 2, 3]]), np.linalg.cholesky(cov) @ x)
        yield from (nll(np.eye(1), x[:1]), ark(6, p)[0], nll(ar1(4, p)[kept], x[[0, 2, 3]]))
        yield from (variance, x @ precision @ x, x @ x, x @ precision @ x / 2 + 2 * np.log(2 * np.pi))
        yield variance * np.exp(2 * p[2])

    Probe(model, "methods", expected, mixed=False).check()


def test_a_covariance_that_is_not_positive_definite_gives_nan(model):
    obj = tmbpy.Objective(model, {"name": "not_positive_definite", "mixed": 0, "scale": 1}, random=[])
    assert np.isnan(obj.report(POINT)["results"]).all()
    assert np.isnan(obj.fn(POINT))


@pytest.mark.parametrize(
    ("name", "message"), [("wrong_size", "GMRF.*5.*4"), ("too_few_dimensions", "AR1 finds no dimension left")]
)
def test_a_field_of_the_wrong_shape_is_an_error(model, name, message):
    with pytest.raises(tmbpy.TemplateError, match=message):
        tmbpy.Objective(model, {"name": name, "mixed": 0, "scale": 1})
