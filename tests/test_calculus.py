"""Splines, integrals and derivatives inside a template, and a template's own atomic functions."""

import numpy as np
import pytest
import scipy.interpolate
from scipy.special import lambertw, ndtr, polygamma

import tmbpy
from probes import POINT, TEMPLATES, Probe, wave


def atomics(p, q):
    yield from (lambertw(np.exp(q[0])).real, lambertw(2).real, [np.sin(p), np.cos(p)], np.exp(p[0] * q[1]), q**2)
    yield 1.5 * np.exp(p[0] * (1 + q[1])) * np.sqrt(3 + q[1])


def conditionals_on_data(p, q):
    return [np.where([x < 0, x <= 0, x == 0, x >= 0, x > 0], p[0], q[1]) for x in (-1, 0, 1, np.nan)]


def vectorised(p, q):
    yield from (np.exp(p), [np.exp(q[0])] * 2, p * np.exp(q[0]), p[0] * np.exp(q), [p[0] * np.exp(q[1])] * 2)
    four = 2 * (p * np.exp(q) - p[0])
    yield from (p * np.exp(q[0]) - q, 2 * p * np.exp(q), four, four * q, four * q + p[1])


def spline_with_cubic_ends(x, y):
    """At each end, the third derivative is that of the polynomial through the four nearest points."""
    if len(x) <= 4:
        return np.poly1d(np.polyfit(x, y, len(x) - 1))
    ends = [[(3, 6 * np.polyfit(x[part], y[part], 3)[0])] for part in (slice(4), slice(-4, None))]
    return scipy.interpolate.make_interp_spline(x, y, bc_type=ends)


def splines(p, q):
    at = np.r_[-1.6, -1, 0.1, 3.5, 4.4, np.array([0.7, 3.9, -1.4]) + 0.2 * q]
    for n in (2, 3, 4, 6):
        x, y = np.array([-1, -0.2, 0.5, 1.1, 2, 3.5])[:n], wave(n, 1, p).ravel()
        natural, inside = scipy.interpolate.CubicSpline(x, y, bc_type="natural"), np.clip(at, x[0], x[-1])
        yield from (spline_with_cubic_ends(x, y)(at), natural(inside) + (at - inside) * natural(inside, 1))
        yield scipy.interpolate.CubicSpline(x, np.r_[y[:-1], y[0]], bc_type="periodic")(at[:5])


def order(p, q):
    positions = np.argsort([3 * q[0] - 0.3, 5, -4, 0.05 * q[1], 5], kind="stable")
    return wave(5, 1, p)[positions], wave(2, 5, p)[:, positions]


def bell(x, p):
    return np.exp(-(((x - p[0]) / np.exp(p[1])) ** 2) / 2 - p[1]) / np.sqrt(2 * np.pi)


def area(a, b, p):
    return ndtr((b - p[0]) / np.exp(p[1])) - ndtr((a - p[0]) / np.exp(p[1]))


def romberg(p, q):
    """One extrapolation of the trapezoidal rule is Simpson's, and two are Boole's."""
    x = np.linspace(-1, 2 + q[2], 65)
    panels = np.lib.stride_tricks.sliding_window_view(bell(x, p), 5)[::4]
    yield (panels @ [7, 32, 12, 32, 7]).sum() * (x[1] - x[0]) * 2 / 45
    yield bell(np.linspace(-1, 2, 5), p) @ [1, 4, 2, 4, 1] / 4
    yield 2 * scipy.special.exprel(p[0]) * scipy.special.exprel(2 * p[1])


def gauss_kronrod(p, q):
    sd = np.exp(p[1])
    return (
        area(-1, 2 + q[2], p),
        area(q[2], np.inf, p),
        area(-np.inf, q[2], p),
        -1,
        area(0, 1, p) * 2 * np.sinh(sd) / sd,
    )


def autodiff(p, q):
    height, w = np.exp(p[2] * q[0] * q[1]), lambertw(np.exp(q[0])).real
    slope = p[2] * np.array([q[1], q[0], 0])
    yield height * slope + [w / (1 + w), 0, polygamma(0, 3 + q[2])]
    mixed = np.outer(slope, slope) + p[2] * np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    yield height * mixed + np.diag([w / (1 + w) ** 3, 0, polygamma(1, 3 + q[2])])
    yield 2 * wave(2, 3, np.zeros(3)) * q


@pytest.fixture(scope="module")
def model():
    return tmbpy.compile(TEMPLATES / "calculus.cpp")


@pytest.mark.parametrize(
    "case", [atomics, conditionals_on_data, vectorised, splines, order, romberg, gauss_kronrod, autodiff]
)
def test_a_feature_matches_its_closed_form(model, case):
    Probe(model, case.__name__, case, mixed=True).check()


def test_atomic_functions_of_fixed_effects(model):
    Probe(model, "atomics", atomics, mixed=False).check()


def test_atomic_functions_are_called_from_threads(model):
    probe = Probe(model, "atomics", atomics, mixed=True)
    one, two = (tmbpy.sample(model, probe.data, chains=2, cores=cores, seed=1).draws for cores in (1, 2))
    np.testing.assert_array_equal(one["results"], two["results"])
    np.testing.assert_allclose(two["results"][1, -1], probe.results(np.r_[two["a"][1, -1], two["u"][1, -1]]))


def test_adaptive_panels_follow_a_peak_that_narrows(model):
    probe = Probe(model, "default_tolerance", lambda p, q: [area(-1, 2, p), 1], mixed=False)
    for mean, log_sd in [(0.5, -1), (0.5, -2.5), (1.2, -3), (3, 1)]:
        point = np.array([mean, log_sd, 0, 0, 0, 0])
        assert probe.joint.fn(point) == pytest.approx(probe.nll(point), abs=1e-4)


@pytest.mark.parametrize(
    ("a", "message"),
    [
        ([6.5, 0], "too large: 6"),
        ([-6, 0], "too small"),
        ([4.5, 0], "index 4 .* 3"),
        ([0, 6], "outside the series' range"),
    ],
)
def test_a_failure_inside_an_atomic_function_is_an_error(model, a, message):
    data = {"name": "fragile", "mixed": True, "scale": 1}
    joint, marginal = tmbpy.Objective(model, data, random=[]), tmbpy.Objective(model, data)
    before, bad = joint.fn(POINT), np.r_[a, 0, 0, 0, 0]
    for call in (joint.fn, joint.gr, joint.he, joint.report, lambda point: marginal.gr(point[:3])):
        with pytest.raises(tmbpy.TemplateError, match=message):
            call(bad)
    with pytest.raises(tmbpy.TemplateError, match=message):
        tmbpy.Objective(model, data, {"a": bad[:3]}).fn(bad[:3])
    assert joint.fn(POINT) == before
