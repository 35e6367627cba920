"""One-step-ahead residuals, against predictions that are known exactly."""

import numpy as np
import pytest
import scipy.optimize
import scipy.special
import scipy.stats
from pytest import approx  # noqa: PT013

import tmbpy

METHODS = ["oneStepGaussianOffMode", "oneStepGaussian", "fullGaussian", "oneStepGeneric", "cdf"]
TIMES = np.arange(1, 13)
WALK = np.minimum.outer(TIMES, TIMES) + 0.25 * np.identity(12)
Y = 3 + np.linalg.cholesky(WALK) @ np.random.default_rng(1).normal(size=12)


@pytest.fixture(scope="module")
def walk(template):
    return template("""
        DATA_VECTOR(y); DATA_VECTOR_INDICATOR(keep, y); DATA_SCALAR(unit, 1); DATA_INTEGER(anchored, 1);
        PARAMETER(mu); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u);
        Type nll = anchored ? -dnorm(u(0), Type(0), Type(1), true) : Type(0);
        for (int t = 0; t < y.size(); t++) {
          if (t > 0) nll -= dnorm(u(t), u(t - 1), Type(1), true);
          if (R_IsNA(asDouble(y(t)))) continue;
          Type z = (y(t) / unit - mu - u(t)) / 0.5;
          nll -= keep(t) * (dnorm(z, Type(0), Type(1), true) - log(0.5 * unit));
          nll -= keep.cdf_lower(t) * log(1e-300 + pnorm(z)) + keep.cdf_upper(t) * log(1e-300 + pnorm(-z));
        }
        return nll;
    """)


def whitened(fit, order):
    return np.linalg.solve(np.linalg.cholesky(WALK[np.ix_(order, order)]), Y[order] - fit.estimates["mu"])


def laplace_tail(gap, variance):
    """Up to a factor, of P(state + noise < gap) over the state."""

    def energy(state):
        return state**2 / (2 * variance) - scipy.special.log_ndtr((gap - state) / 0.5)

    mode = scipy.optimize.minimize_scalar(energy).x
    return np.exp(-energy(mode)) / np.sqrt(energy(mode + 1e-3) - 2 * energy(mode) + energy(mode - 1e-3))


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
@pytest.mark.parametrize("method", METHODS[:4])
def test_a_gaussian_models_residuals_are_its_whitened_data(walk, method, unit):
    fit = tmbpy.fit(walk, {"y": Y * unit, "unit": unit})
    residuals = fit.residuals("y", "keep", method=method)
    np.testing.assert_allclose(residuals, whitened(fit, TIMES - 1), atol=1e-5)
    np.testing.assert_allclose(residuals.table["sd"] / unit, np.linalg.cholesky(WALK).diagonal(), rtol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_observations_may_be_missing_known_reordered_or_left_out(walk, method):
    fit = tmbpy.fit(walk, {"y": np.where(TIMES == 5, np.nan, Y)})
    residuals = fit.residuals("y", "keep", method=method, subset=[9, 4, 2, -1, 5], conditional=[0, 7])
    assert list(residuals.table.index) == [9, 2, 11, 5]
    assert np.isnan(residuals.values).sum() == 8
    order = [0, 7, 9, 2, 11, 5]
    expected = whitened(fit, order)
    if method == "cdf":  # Laplace's integral of a tail is not exact even here
        sds = np.linalg.cholesky(WALK[np.ix_(order, order)]).diagonal()
        lower, upper = (np.vectorize(laplace_tail)(sign * expected * sds, sds**2 - 0.25) for sign in (1, -1))
        expected = scipy.stats.norm.ppf(lower / (lower + upper))
    assert residuals.values[[9, 2, 11, 5]] == approx(expected[2:], abs=1e-5)


def test_an_outlier_keeps_its_digits(walk):
    fit = tmbpy.fit(walk, {"y": Y + 20 * (TIMES == 12)})
    exact = fit.residuals("y").values[-1]
    assert exact > 12
    assert fit.residuals("y", "keep", method="oneStepGeneric").values[-1] == approx(exact, abs=1e-4)


def test_an_improper_first_prediction_is_named(walk):
    fit = tmbpy.fit(walk, {"y": Y, "anchored": 0}, map={"mu": -1})
    with pytest.warns(tmbpy.ConvergenceWarning, match="no residual at 0: .*`conditional`"):
        residuals = fit.residuals("y", "keep")
    assert residuals.values[1] == approx((Y[1] - Y[0]) / np.sqrt(1.5))


@pytest.fixture(scope="module")
def independent(template):
    return template("""
        DATA_VECTOR(y); DATA_VECTOR_INDICATOR(keep, y); DATA_INTEGER(kind); DATA_SCALAR(a); DATA_IVECTOR(k);
        PARAMETER(b);
        Type nll = b * b;
        for (int i = 0; i < y.size(); i++) {
          Type zero = CppAD::CondExpEq(y(i), Type(0), Type(1), Type(0));
          if (kind == 0) nll -= keep(i) * dpois(y(i), a, true);
          if (kind == 1) nll -= keep(i) * log(0.3 * zero + 0.7 * dpois(y(i), a));
          if (kind == 2) nll -= keep(i) * (y(i) * log(a) + (1 - y(i)) * log(1 - a));
          if (kind == 3) nll -= keep(i) * ((a - 1) * log(y(i)) - y(i) - lgamma(a));
          if (kind == 4) nll -= keep(i) * dt(y(i), a, true);
          if (kind == 5) nll -= keep(i) * (zero * log(a) + (1 - zero) * (log(1 - a) - y(i)));
          if (kind == 7) nll -= keep(i) * (asDouble(y(i)) < 0.5 ? log(0.3 + 0.7 * exp(-a)) : log(0.7 * dpois(y(i), a)));
          if (kind == 8) nll -= keep(keep.order()(i)) * dnorm(y(keep.order()(i)), Type(i), a, true);
          if (kind == 6) nll -= keep(i) * (y(i) * log(a) + log(1 - a)) + keep.cdf_lower(i) * log(1 - pow(a, y(i) + 1)) +
                                keep.cdf_upper(i) * (y(i) + 1) * log(a);
        }
        return nll;
    """)


def of_kind(independent, kind, a, y):
    return tmbpy.fit(independent, {"y": y, "kind": kind, "a": a, "k": [1, 2, 3]})


@pytest.mark.parametrize(
    ("kind", "a", "y", "options", "cdf"),
    [
        (0, 3, [0, 2, 3, 11], {}, scipy.stats.poisson(3).cdf),
        (0, 1e5, [99_500, 100_000, 100_900], {}, scipy.stats.poisson(1e5).cdf),
        (1, 60, [0, 55, 70], {}, lambda y: (y >= 0) * (0.3 + 0.7 * scipy.stats.poisson(60).cdf(y))),
        (7, 2, [1, 3], {"range": (0, None)}, lambda y: 0.3 + 0.7 * scipy.stats.poisson(2).cdf(y)),
        (2, 0.2, [0, 1, 0], {"support": [0, 1]}, scipy.stats.bernoulli(0.2).cdf),
        (2, 0.2, [0, 1, 0], {"range": (0, 1)}, scipy.stats.bernoulli(0.2).cdf),
        (3, 0.6, [0.01, 0.5, 4.2], {}, scipy.stats.gamma(0.6).cdf),
        (3, 4, [0.3, 3.5, 12.1], {"range": (0, None)}, scipy.stats.gamma(4).cdf),
        (4, 1.5, [-30.5, 0.1, 2.2], {}, scipy.stats.t(1.5).cdf),
        (5, 0.4, [0, 0.3, 2.5], {"support": [0], "range": (0, None)}, lambda y: 1 - 0.6 * np.exp(-y)),
        (6, 0.7, [0, 1, 9], {"method": "cdf"}, lambda y: 1 - 0.7 ** (y + 1)),
    ],
)
def test_each_kind_of_support_gives_its_distribution_function(independent, kind, a, y, options, cdf):
    y = np.array(y, float)
    table = of_kind(independent, kind, a, y).residuals("y", "keep", **{"method": "oneStepGeneric"} | options).table
    below = cdf(y - 1) if (y == y.round()).all() else np.where(y == 0, 0, cdf(y))
    assert table["cdf"].to_numpy() == approx(cdf(y), abs=3e-4)
    assert table["probability"].to_numpy() == approx(cdf(y) - below, abs=1e-4)
    place = scipy.stats.norm.cdf(table["residual"])
    assert ((below - 3e-4 < place) & (place < cdf(y) + 3e-4)).all()


def test_the_template_sees_the_order_of_prediction(independent):
    residuals = of_kind(independent, 8, 1, [0.5] * 4).residuals("y", "keep", subset=[3, 1], conditional=[2])
    assert residuals.values[[3, 1]] == approx([-0.5, -1.5])


def test_counts_get_normal_residuals_by_default(independent):
    fit = of_kind(independent, 0, 0.8, np.random.default_rng(1).poisson(0.8, 300))
    residuals = fit.residuals("y", "keep")
    assert scipy.stats.kstest(residuals.values, "norm").pvalue > 0.01
    assert not np.array_equal(residuals, fit.residuals("y", "keep", seed=1))
    assert list(residuals.plot().axes[0].lines[1].get_ydata()) == sorted(residuals.values)
    assert str(residuals).startswith("Residuals of y by oneStepGeneric\n300 residuals")


def test_a_support_that_does_not_suit_the_density_warns(independent):
    with pytest.warns(tmbpy.ConvergenceWarning, match="total probability of about 0.42"):
        of_kind(independent, 0, 3, [0, 1, 2]).residuals("y", "keep", range=(0, 2))
    with pytest.warns(tmbpy.ConvergenceWarning, match="no residual at 0 and 1"):
        of_kind(independent, 2, 0.2, [0, 1]).residuals("y", "keep")


@pytest.mark.parametrize(
    ("kind", "names", "options", "message"),
    [
        (0, ["Y", "keep"], {}, "reads no data 'Y'; did you mean 'y'"),
        (0, ["k", "keep"], {}, "DATA_IVECTOR"),
        (0, ["y", "kept"], {}, r"DATA_VECTOR_INDICATOR\(kept, y\)"),
        (0, ["y"], {}, "needs the name of a DATA_VECTOR_INDICATOR"),
        (0, ["y", "keep"], {"method": "oneStepGaussian"}, "holds whole numbers"),
        (0, ["y", "keep"], {"method": "cfd", "discrete": True}, "did you mean 'cdf'"),
        (0, ["y", "keep"], {"method": "cdf"}, r"keep.cdf_lower\(0\)"),
        (0, ["y", "keep"], {"subset": [3]}, "the 3 elements of y"),
        (0, ["y", "keep"], {"subset": [0, 1], "conditional": [1]}, "only once"),
        (0, ["y", "keep"], {"range": (1, None)}, "y has the value 0"),
        (9, ["y", "keep"], {}, r"does not multiply any term by keep\(0\)"),
    ],
)
def test_residuals_that_cannot_be_right_are_refused(independent, kind, names, options, message):
    with pytest.raises(tmbpy.InputError, match=message):
        of_kind(independent, kind, 3, [0, 1, 2]).residuals(*names, **options)
