"""Holds a case of templates/probe.hpp to the same function written in NumPy, in every way that it is differentiated."""

from pathlib import Path

import numpy as np
import scipy.special
from numpy.testing import assert_allclose

import tmbpy

TEMPLATES = Path(__file__).parent / "templates"
POINT = np.array([0.3, -0.4, 0.15, 0.1, 0.2, -0.25])


def wave(rows, cols, p):
    i, j = np.indices((rows, cols))
    return np.sin(1 + 0.9 * i + 1.7 * j + 0.37 * i * j + p[(i + j) % 3])


def lags(n):
    return abs(np.subtract(*np.indices((n, n))))


def covariance(n, p):
    return np.exp(p[1] - lags(n) * np.exp(p[0])) + np.diag(np.exp(p[2] - 0.1 * np.arange(n)))


def band(n, p):
    diagonal = np.diag(2.5 + 0.1 * np.arange(n) + np.exp(p[0]))
    return diagonal - scipy.special.expit(p[1]) * (lags(n) == 1) + 0.2 * np.tanh(p[2]) * (lags(n) == 3)


def differences(function, at, step=2e-3):
    """The Jacobian, by central differences of sixth order."""
    weights = {1: 3 / 4, 2: -3 / 20, 3: 1 / 60}
    slopes = [
        sum(weight * (function(at + k * move) - function(at - k * move)) for k, weight in weights.items()) / step
        for move in step * np.eye(len(at))
    ]
    return np.stack(slopes, axis=-1)


class Probe:
    def __init__(self, model, name, function, mixed):
        self.model, self.function, self.mixed = model, function, mixed
        self.scale = 1 + np.linalg.norm(self.results(POINT))
        self.data = {"name": name, "mixed": mixed, "scale": self.scale}
        self.joint = tmbpy.Objective(model, self.data, random=[])

    def results(self, point):
        a, u = point[:3], point[3:]
        return np.concatenate([np.ravel(x, order="F") for x in self.function(a + self.mixed * u, a + u)])

    def nll(self, point):
        results, a, u = self.results(point), point[:3], point[3:]
        total = np.cos(np.arange(len(results)) + 1) @ results
        return np.exp(0.3 * u.sum()) * total / self.scale + 10 * ((a - 0.2) ** 2 + u**2).sum()

    def check_joint(self, point=POINT):
        """The plain run, and the tape that was recorded at zero."""
        assert_allclose(self.joint.report(point)["results"], self.results(point), rtol=1e-10, atol=1e-11)
        assert_allclose(self.joint.fn(point), self.nll(point), rtol=1e-11)
        assert_allclose(self.joint.gr(point), differences(self.nll, point), rtol=1e-9, atol=1e-9)
        assert_allclose(self.joint.he(point), differences(self.joint.gr, point), rtol=1e-9, atol=1e-9)

    def laplace(self, a):
        point = np.r_[a, 0, 0, 0]
        for _ in range(8):
            point[3:] -= np.linalg.solve(curvature := self.joint.he(point)[3:, 3:], self.joint.gr(point)[3:])
        return self.nll(point) + np.linalg.slogdet(curvature / (2 * np.pi))[1] / 2

    def check_marginal(self):
        marginal, a = tmbpy.Objective(self.model, self.data), POINT[:3]
        assert_allclose(marginal.fn(a), self.laplace(a), rtol=1e-9)
        assert_allclose(marginal.gr(a), differences(self.laplace, a), rtol=1e-8, atol=1e-8)

    def check_standard_errors(self):
        fit = tmbpy.fit(self.model, self.data)
        point = np.r_[fit.par, fit.estimates["u"]]
        hessian = self.joint.he(point)
        conditional = np.linalg.inv(hessian[3:, 3:])
        movement = np.r_[np.eye(3), -conditional @ hessian[3:, :3]]
        cov = movement @ np.linalg.inv(differences(tmbpy.Objective(self.model, self.data).gr, fit.par)) @ movement.T
        cov[3:, 3:] += conditional
        slopes = differences(self.results, point)
        assert_allclose(fit.estimates["results"], self.results(point), rtol=1e-9, atol=1e-10)
        assert_allclose(fit.std_errors["u"], np.sqrt(np.diag(cov)[3:]), rtol=1e-5)
        assert_allclose(fit.std_errors["results"], np.sqrt((slopes @ cov * slopes).sum(1)), rtol=1e-5, atol=1e-9)

    def check(self):
        self.check_joint()
        self.check_marginal()
        self.check_standard_errors()
