"""Matrix functions, and the block operators that large products, inverses and log determinants become."""

import numpy as np
import pytest
import scipy.linalg
import scipy.signal
from numpy.linalg import det, inv, slogdet
from scipy.linalg import expm

import tmbpy
from probes import POINT, TEMPLATES, Probe, band, covariance, wave


def products(n, p, q):
    data, a, b, c = wave(n, n, np.zeros(3)), wave(n, n, p), wave(n, 7, q), wave(n, 7, p)
    return data @ c, a @ data, a @ b, c.T @ a.T, wave(8 * n, n, np.zeros(3)) @ c[:, 0], wave(8 * n, n, p) @ b[:, 0]


def inverses(n, p, q):
    a, cov = (wave(n, n, p) / n + np.eye(n))[[1, 0, *range(2, n)]], covariance(n, p)
    return inv(a), slogdet(a)[1], det(a), inv(a) @ wave(n, 1, q), inv(cov), slogdet(cov)[1], slogdet(band(n, p))[1]


def pivots(p, q):
    a = [[p[0], 1 + p[1]], [1 + p[2], p[1]]]
    return inv(a), slogdet(a)[1]


def flat(p, q):
    cov = covariance(3, p)
    return slogdet(cov)[1], inv(cov), inv(cov), slogdet(cov)[1]


def spectral(function, a):
    values, vectors = np.linalg.eigh(a)
    return vectors * function(values) @ vectors.T


def matrix_functions(p, q):
    a, b, cov = wave(3, 3, p), wave(2, 3, q), covariance(3, p)
    yield from (spectral(np.sqrt, cov), spectral(abs, a + a.T + np.diag([-5, 5, 5])))
    yield from (scipy.signal.correlate2d(wave(4, 5, p), b, "valid"), np.kron(a, b))
    yield from (scipy.linalg.solve_discrete_lyapunov(a / 4, np.eye(3)), expm(a * q[0]))


def generator(p):
    rates = np.exp(3 * p[0] + wave(4, 4, p))
    rates[[0, 3], [2, 0]] = 0
    return rates - np.diag(rates.sum(1))


def sparse_exponential(p, q):
    x, flow, a = wave(4, 1, q).ravel(), expm(generator(p)), wave(4, 4, p)
    return np.exp(x) @ flow / np.exp(x).sum(), x @ flow, x + x @ a + x @ a @ a / 2 + x @ a @ a @ a / 6


def sparse(p, q):
    s, t, x, built = band(4, p), wave(2, 3, q), wave(4, 1, q), np.array([[0, p[0] + q[2]], [p[1], q[0]]])
    return s @ x, s @ x, built, np.kron(t, built), inv(s), t.T @ t + q[0] * band(3, p), x.sum()


def fft(p, q):
    for n in (1, 4, 6, 7):
        z = wave(n, 2, q) @ [1, 1j]
        yield from (np.fft.fft(z).view(float), (n * np.fft.ifft(z)).view(float))


SIZED = {
    "small_products": lambda p, q: products(4, p, q),
    "large_products": lambda p, q: products(17, p, q),
    "small_inverses": lambda p, q: inverses(4, p, q),
    "large_inverses": lambda p, q: inverses(17, p, q),
}
CASES = {case.__name__: case for case in (pivots, flat, matrix_functions, sparse_exponential, sparse, fft)}
CASES["expm"] = lambda p, q: (expm(generator(p)), expm(wave(3, 3, p) * p[1]))


@pytest.fixture(scope="module")
def model():
    return tmbpy.compile(TEMPLATES / "algebra.cpp")


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("name", SIZED)
def test_both_sides_of_the_size_threshold(model, name, mixed):
    Probe(model, name, SIZED[name], mixed).check()


@pytest.mark.parametrize("name", CASES)
def test_a_matrix_function_matches_numpy(model, name):
    Probe(model, name, CASES[name], mixed=True).check()


def test_the_exponential_of_a_large_matrix(model):
    Probe(model, "large_expm", lambda p, q: [expm(wave(17, 17, p) / 5)[:, 0]], mixed=False).check_standard_errors()


@pytest.mark.parametrize("name", ["expm", "sparse_exponential"])
def test_exponentials_hold_far_from_the_start_values(model, name):
    probe = Probe(model, name, CASES[name], mixed=False)
    for log_rate in (1.5, -4, 0):
        probe.check_joint(np.r_[log_rate, POINT[1:]])


@pytest.mark.parametrize(
    ("name", "laplace"), [("large_products", False), ("large_inverses", False), ("large_inverses", True)]
)
def test_chains_in_threads_share_block_operators(model, name, laplace):
    probe = Probe(model, name, SIZED[name], mixed=False)
    one, two = (
        tmbpy.sample(model, probe.data, laplace=laplace, chains=2, draws=600, warmup=100, cores=cores, seed=1).draws
        for cores in (1, 2)
    )
    np.testing.assert_array_equal(one["results"], two["results"])
    points = np.concatenate([two["a"], two["u"]], axis=-1).reshape(-1, 6)
    np.testing.assert_allclose(two["results"][1, -1], probe.results(points[-1]), rtol=1e-9, atol=1e-10)
    # Integration by parts: under the target, the gradient has mean zero and an identity covariance with the point.
    slopes = np.array([probe.joint.gr(point) for point in points])
    assert abs(slopes.mean(0) / slopes.std(0)).max() < 0.12
    np.testing.assert_allclose(np.cov(points.T, slopes.T)[:6, 6:], np.eye(6), atol=0.25)
