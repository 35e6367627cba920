import numpy as np
import pytest
from scipy import special, stats

import tmbpy


def conway_maxwell(mode, nu):
    counts = np.arange(3000)
    return stats.rv_discrete(values=(counts, special.softmax(nu * stats.poisson(mode).logpmf(counts))))()


DRAWS = {
    "rnorm(n, Type(1), Type(2))": stats.norm(1, 2),
    "rt(n, Type(3))": stats.t(3),
    "rexp(n, Type(4))": stats.expon(scale=1 / 4),
    "rgamma(n, Type(0.7), Type(3))": stats.gamma(0.7, scale=3),
    "rbeta(n, Type(0.3), Type(2))": stats.beta(0.3, 2),
    "runif(n, Type(-1), Type(3))": stats.uniform(-1, 4),
    "rpois(n, Type(30))": stats.poisson(30),
    "rbinom(n, Type(12), Type(0.3))": stats.binom(12, 0.3),
    "rnbinom(n, Type(2.5), Type(0.3))": stats.nbinom(2.5, 0.3),
    "rnbinom2(n, Type(4), Type(12))": stats.nbinom(2, 1 / 3),
    "rnbinom2(n, Type(4), Type(4))": stats.poisson(4),
    "rlogis(n, Type(1), Type(2))": stats.logistic(1, 2),
    "rweibull(n, Type(0.7), Type(2))": stats.weibull_min(0.7, scale=2),
    "rf(n, Type(3), Type(7))": stats.f(3, 7),
    "rcompois(n, Type(10), Type(0.1))": conway_maxwell(10, 0.1),
    "rcompois(n, Type(0.3), Type(0.5))": conway_maxwell(0.3, 0.5),
    "rcompois(n, Type(7), Type(30))": conway_maxwell(7, 30),
    "rcompois(n, Type(900), Type(2))": conway_maxwell(900, 2),
    f"rcompois2(n, Type({conway_maxwell(3, 0.4).mean()}), Type(0.4))": conway_maxwell(3, 0.4),
    "repeat(unif_rand)": stats.uniform(),
    "repeat(norm_rand)": stats.norm(),
    "repeat(exp_rand)": stats.expon(),
    "repeat([] { return Rf_rexp(4); })": stats.expon(scale=4),
}


@pytest.fixture(scope="module")
def simulator(template):
    draws = " ".join(f"vector<Type> x{number} = {code}; REPORT(x{number});" for number, code in enumerate(DRAWS))
    model = template(f"""
        int n = 20000;
        matrix<Type> covariance(2, 2), pairs(n, 2);
        covariance << 4, -3, -3, 9;
        auto repeat = [n](double (*draw)()) {{
          vector<Type> x(n);
          for (int i = 0; i < n; i++) x(i) = draw();
          return x;
        }};
        SIMULATE {{
          vector<Type> tweedie = rtweedie(n, Type(2), Type(3), Type(1.3));
          REPORT(tweedie);
          {draws}
          for (int i = 0; i < n; i++) pairs.row(i) = density::MVNORM(covariance).simulate();
          Type invalid = rpois(Type(-1));
          REPORT(pairs); REPORT(invalid);
        }}
        return 0;
    """)
    return tmbpy.Objective(model, {})


@pytest.mark.parametrize(("number", "code"), list(enumerate(DRAWS)))
def test_draws_follow_their_distribution(simulator, number, code):
    draws, distribution = simulator.simulate(seed=1)[f"x{number}"], DRAWS[code]
    below = distribution.cdf(draws - 1 if hasattr(distribution.dist, "pmf") else draws)
    uniform = below + np.random.default_rng(1).uniform(size=len(draws)) * (distribution.cdf(draws) - below)
    assert stats.kstest(uniform, "uniform").pvalue > 1e-3


def test_tweedie_draws_are_a_poisson_number_of_gamma_claims(simulator):
    draws, claims = simulator.simulate(seed=1)["tweedie"], stats.poisson(2**0.7 / (3 * 0.7))
    counts = np.arange(1, 20)[:, None]
    below = claims.pmf(counts) * stats.gamma(counts * 0.7 / 0.3, scale=3 * 0.3 * 2**0.3).cdf(draws[draws > 0])
    assert stats.binomtest(np.sum(draws == 0), len(draws), claims.pmf(0)).pvalue > 1e-3
    assert stats.kstest(below.sum(axis=0) / claims.sf(0), "uniform").pvalue > 1e-3


def test_multivariate_draws_have_their_covariance(simulator):
    np.testing.assert_allclose(np.cov(simulator.simulate(seed=1)["pairs"].T), [[4, -3], [-3, 9]], rtol=0.05)


def test_a_seed_repeats_a_simulation_and_reports_stay_apart(simulator):
    first, again, other = (simulator.simulate(seed=seed) for seed in (1, 1, 2))
    np.testing.assert_equal(first, again)
    assert first["x0"][0] != other["x0"][0]
    assert np.isnan(first["invalid"])
    assert simulator.report() == {}
