"""A posterior's diagnostics, exports and plots, and `compare`."""

import arviz_stats
import matplotlib.pyplot as plt
import numpy as np
import pytest
import scipy.signal
import scipy.stats
from arviz_stats.base import array_stats
from pytest import approx  # noqa: PT013

import tmbpy
from tmbpy.pareto import pareto_k
from tmbpy.sampling import diagnostics

Y = np.array([1.0, 2, 6])


@pytest.fixture(scope="module")
def posterior(two_levels):
    return tmbpy.sample(
        two_levels, {"y": Y}, priors={"mu": tmbpy.priors.Normal(0, 10)}, bounds={"mu": (-50, 50)}, seed=1
    )


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("seed", range(10))
def test_diagnostics_equal_arvizs(seed):
    rng = np.random.default_rng(seed)
    noise = rng.standard_t(3, (rng.integers(2, 5), rng.integers(200, 900)))
    draws = scipy.signal.lfilter([1], [1, rng.uniform(-0.95, 0.6)], noise) + rng.normal(0, 0.1, (len(noise), 1))
    draws = draws.round(1 if seed % 2 else 12)  # with ties
    ours = {name: values[0] for name, values in diagnostics.summarise(draws[None]).items()}
    assert ours["ess_bulk"] == approx(array_stats.ess(draws, method="bulk"), rel=1e-2)
    assert ours["ess_tail"] == approx(array_stats.ess(draws, method="tail", prob=(0.05, 0.95)), rel=1e-2)
    assert ours["r_hat"] == approx(array_stats.rhat(draws), abs=1e-4)
    assert ours["mcse_mean"] == approx(array_stats.mcse(draws, method="mean"), rel=1e-2)


@pytest.mark.parametrize("shape", [0.2, 0.7, 1.5])
def test_pareto_k_finds_the_tails_shape(shape):
    weights = scipy.stats.genpareto(shape).rvs(4_000_000, random_state=1)
    assert pareto_k(np.log(weights)) == approx(shape, abs=0.1)


def test_the_summary_has_each_element_and_the_efficiency_follows_from_it(posterior):
    table = posterior.summary()
    assert list(table.index) == ["mu", "total", "u[0]", "u[1]", "u[2]"]
    assert table.loc["u[2]", "mean"] == approx(posterior.draws["u"][..., 2].mean())
    assert posterior.efficiency == table["ess_bulk"].drop("total").min() / posterior.seconds
    assert str(posterior).startswith("Full NUTS: the diagnostics find no trouble\n4 chains of 1000 draws")
    np.testing.assert_allclose(posterior.draws["total"], posterior.draws["u"].sum(axis=2))


def test_trouble_leads_the_printout_and_says_what_to_try(two_levels):
    with pytest.warns(tmbpy.ConvergenceWarning, match="largest tree depth"):
        poor = tmbpy.sample(two_levels, {"y": Y}, draws=50, max_depth=1, target_accept=0.99, seed=1)
    first, *reasons = str(poor).splitlines()[:5]
    assert first == "Full NUTS: TROUBLE"
    assert all(words in " ".join(reasons) for words in ("raise max_depth", "R-hat", "effective sample size"))


def test_reports_and_predictions_come_from_each_draw(posterior):
    reports = posterior.reports(["mu", "log_lik"])
    np.testing.assert_allclose(reports["mu"], posterior.draws["mu"])
    np.testing.assert_allclose(reports["log_lik"], scipy.stats.norm(posterior.draws["u"]).logpdf(Y))
    noise = posterior.simulate(seed=1)["y"] - posterior.draws["u"]
    assert scipy.stats.kstest(noise.ravel(), "norm").pvalue > 1e-3
    with pytest.raises(tmbpy.InputError, match="does not REPORT 'loglik'; did you mean 'log_lik'"):
        posterior.reports("loglik")


def test_a_report_that_is_no_array_does_not_spoil_the_others(template):
    model = template("""
        PARAMETER(a);
        Eigen::SparseMatrix<Type> sparse(2, 2);
        std::string text = "12";
        REPORT(sparse); REPORT(text); REPORT(a);
        return a * a;
    """)
    posterior = tmbpy.sample(model, {}, seed=1)
    np.testing.assert_equal(posterior.simulate(seed=1), {"a": posterior.draws["a"]})
    with pytest.raises(tmbpy.InputError, match=r"REPORT\(text\) is text"):
        posterior.reports("text")


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_arviz_gets_named_dimensions_statistics_and_the_log_likelihood(posterior):
    tree = posterior.to_arviz(dims={"u": ["site"], "log_lik": ["site"]}, coords={"site": list("abc")})
    np.testing.assert_equal(tree["posterior"]["u"].sel(site="c").values, posterior.draws["u"][..., 2])
    assert {"diverging", "energy", "lp", "tree_depth", "n_steps", "step_size"} <= set(tree["sample_stats"].data_vars)
    assert arviz_stats.loo(tree).n_data_points == 3


def test_plots_show_the_draws_and_the_prior(posterior):
    density, path = posterior.plot_trace().axes
    assert density.get_ylabel() == "mu"
    np.testing.assert_equal(path.lines[1].get_ydata(), posterior.draws["mu"][1])
    assert len(posterior.plot_pairs(["mu", "u"]).axes) == 10
    x, prior = posterior.plot_priors().axes[0].lines[0].get_data()
    np.testing.assert_allclose(prior, scipy.stats.norm(0, 10).pdf(x), rtol=1e-2)
    with pytest.raises(tmbpy.InputError, match="no parameter or ADREPORT 'nu'"):
        posterior.plot_trace(["nu"])


def test_compare_tabulates_three_methods_that_agree(two_levels):
    comparison = tmbpy.compare(two_levels, {"y": Y}, random=iter(["u"]), seed=1)
    assert comparison.laplace.laplace
    assert comparison.agree
    assert str(comparison).startswith("The full and the Laplace posterior agree")
    assert list(comparison.table.loc["mu"]) == approx([3, (2 / 3) ** 0.5] * 3, abs=0.06)
    seconds, ess, rate = comparison.table["full NUTS", "mean"].iloc[-3:]
    assert (ess, rate) == approx((comparison.full.summary().loc["mu", "ess_bulk"], ess / seconds), rel=0.2)
    assert len(comparison.plot(["mu", "total"]).axes) == 3


@pytest.mark.filterwarnings("ignore::tmbpy.ConvergenceWarning")
def test_compare_notices_where_the_laplace_approximation_is_wrong(template):
    # Integrating u out leaves gamma(shape) for each, where the Laplace approximation gives Stirling's formula.
    model = template("""
        PARAMETER(a); PARAMETER_VECTOR(u, 20); RANDOM_EFFECT(u);
        return (exp(u) - exp(a) * u + lgamma(exp(a))).sum() - dnorm(a, 0, 0.5, true);
    """)
    comparison = tmbpy.compare(model, {}, seed=1)
    assert comparison.disagreements == ["a"]
    assert "DISAGREE about a" in str(comparison)


def test_compare_takes_a_fit_and_claims_no_agreement_without_random_effects(two_levels):
    fit = tmbpy.fit(two_levels, {"y": Y})
    assert list(tmbpy.compare(fit, seed=1).table.loc["mu"]) == approx([3, (2 / 3) ** 0.5] * 3, abs=0.1)
    plain = tmbpy.compare(fit, map={"u": -1}, seed=1)
    assert str(plain).startswith("The model has no free random effects")
    assert list(plain.table.loc["mu"]) == approx([3, 3**-0.5] * 2, abs=0.1)
