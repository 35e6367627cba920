import numpy as np
import pytest
import scipy.integrate
from scipy import stats

import tmbpy
from tmbpy import priors

FAMILIES = [
    (priors.Normal(1, 2), stats.norm(1, 2)),
    (priors.TruncatedNormal(0, 0.5, -0.2, 1), stats.truncnorm(-0.4, 2, 0, 0.5)),
    (priors.LogNormal(0.5, 0.7), stats.lognorm(0.7, scale=np.exp(0.5))),
    (priors.StudentT(4, 1, 2), stats.t(4, 1, 2)),
    (priors.HalfStudentT(1, 3), stats.halfcauchy(0, 3)),
    (priors.HalfCauchy(10), stats.halfcauchy(0, 10)),
    (priors.Gamma(2.5, 4), stats.gamma(2.5, scale=1 / 4)),
    (priors.InverseGamma(3, 2), stats.invgamma(3, scale=2)),
    (priors.Beta(3, 7), stats.beta(3, 7)),
    (priors.Exponential(3), stats.expon(scale=1 / 3)),
    (priors.Uniform(-1, 4), stats.uniform(-1, 5)),
]
SCALES = {
    "identity": lambda x: x,
    "exp": np.exp,
    "exp_square": lambda x: np.exp(2 * x),
    "exp_inverse_square": lambda x: np.exp(-2 * x),
    "square": np.square,
    "tanh": np.tanh,
    "invlogit": lambda x: 1 / (1 + np.exp(-x)),
}


@pytest.fixture(scope="module")
def prior_only(template):
    return template("PARAMETER_VECTOR(x, 2); PRIOR(x, dnorm(x, Type(50), Type(2), true)); return 0;")


def assert_follows(draws, distribution):
    shares = [(draws < distribution.ppf(level)).mean() for level in (0.05, 0.5, 0.95)]
    np.testing.assert_allclose(shares, [0.05, 0.5, 0.95], atol=0.025)


@pytest.mark.parametrize(("prior", "distribution"), FAMILIES, ids=lambda value: type(value).__name__)
def test_each_family_is_scipys_and_replaces_the_templates_prior(prior_only, prior, distribution):
    points = distribution.ppf([0.01, 0.4, 0.9])
    np.testing.assert_allclose(prior.log_density(points), distribution.logpdf(points), rtol=1e-12)
    draws = tmbpy.sample(prior_only, {}, priors={"x": prior}, draws=2500, target_accept=0.97, seed=1).draws["x"]
    assert_follows(draws, distribution)


@pytest.mark.parametrize("scale", SCALES)
def test_each_scale_brings_its_jacobian(prior_only, scale):
    prior = priors.Beta(3, 7, on=scale)
    assert scipy.integrate.quad(lambda x: np.exp(prior.log_density(x)), *np.clip(prior.parameter_support(), -15, 15))[
        0
    ] == pytest.approx(1)
    draws = tmbpy.sample(prior_only, {}, priors={"x": prior}, draws=2500, target_accept=0.95, seed=1).draws["x"]
    assert_follows(SCALES[scale](draws), stats.beta(3, 7))


def test_the_templates_prior_counts_only_when_sampling(prior_only):
    assert tmbpy.Objective(prior_only, {}).fn([1, 2]) == 0
    assert_follows(tmbpy.sample(prior_only, {}, seed=1).draws["x"], stats.norm(50, 2))


def test_a_transform_in_the_template_gets_only_the_jacobian_that_its_prior_adds(template):
    model = template("""
        PARAMETER(with); PRIOR(with, dexp(exp(with), 1, true) + with);
        PARAMETER(without); PRIOR(without, dgamma(exp(without), 3, 1, true));
        return 0;
    """)
    draws = tmbpy.sample(model, {}, seed=1, draws=2000, target_accept=0.95).draws
    assert_follows(np.exp(draws["with"]), stats.expon())
    assert_follows(np.exp(draws["without"]), stats.gamma(2))
    assert tmbpy.Objective(model, {}).fn([1, 2]) == 0


def test_a_shared_value_gets_its_prior_once_and_a_fixed_one_none(prior_only, template):
    assert_follows(tmbpy.sample(prior_only, {}, map={"x": [0, 0]}, seed=1).draws["x"], stats.norm(50, 2))
    summed = template("PARAMETER(a); PARAMETER_VECTOR(s, 2); PRIOR(s, sum(dgamma(s, 2, 1, true))); return a * a / 2;")
    assert_follows(tmbpy.sample(summed, {}, map={"s": -1}, seed=1).draws["a"], stats.norm())
    with pytest.raises(tmbpy.TemplateError, match="`map` ties elements of s together"):
        tmbpy.sample(summed, {}, map={"s": 0})
    draws = tmbpy.sample(prior_only, {}, priors={"x": priors.Normal(0, 3)}, map={"x": [0, 0]}, seed=1).draws["x"]
    assert_follows(draws, stats.norm(0, 3))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: priors.Normal(0, -1), "Normal's sd must be positive, but is -1"),
        (lambda: priors.Normal([0, 1], 1), "Normal's mean must be one finite number"),
        (lambda: priors.HalfCauchy(1, on="expp"), "did you mean 'exp'"),
        (lambda: priors.Uniform(2, 1), "allows no value"),
        (lambda: priors.Uniform(-2, -1, on="exp"), "allows no value"),
    ],
)
def test_an_impossible_prior_is_refused(make, message):
    with pytest.raises(tmbpy.InputError, match=message):
        make()


def test_a_prior_must_name_a_parameter_and_be_one_of_ours(prior_only):
    with pytest.raises(tmbpy.InputError, match=r"priors names 'X'.*did you mean 'x'"):
        tmbpy.sample(prior_only, {}, priors={"X": priors.Normal(0, 1)})
    with pytest.raises(TypeError, match=r"priors\['x'\] must be a distribution from tmbpy.priors"):
        tmbpy.sample(prior_only, {}, priors={"x": stats.norm()})
