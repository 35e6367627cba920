"""What the engine does differently for wide steps, long recursions and dense designs."""

import os

import numpy as np
import pytest

import tmbpy
from conftest import in_new_process


@pytest.fixture(scope="module")
def counts(template):
    return template("""
        DATA_VECTOR(y); DATA_VECTOR(x); DATA_IVECTOR(sorted); DATA_IVECTOR(mixed);
        PARAMETER(slope); PARAMETER_VECTOR(a); PARAMETER_VECTOR(b); PARAMETER_VECTOR(own);
        Type nll = 0.5 * ((a * a).sum() + (b * b).sum());
        for (int i = 0; i < y.size(); i++) {
          Type eta = slope * x(i) + a(sorted(i)) + b(mixed(i)) + own(i) - 0.5 * own(i + 1);
          nll += exp(eta) - y(i) * eta;
        }
        return nll;
    """)


def wide_inputs(n=200_003):
    rng = np.random.default_rng(1)
    data = {"y": rng.poisson(2, n), "x": rng.normal(size=n), "mixed": rng.integers(0, 50, n)}
    start = {"slope": 0.1, "a": rng.normal(0, 0.1, 70), "b": rng.normal(0, 0.1, 50), "own": rng.normal(0, 0.1, n + 1)}
    return data | {"sorted": np.sort(rng.integers(0, 70, n))}, start


@pytest.mark.usefixtures("instruction_set")
def test_a_wide_step_is_right_and_the_same_on_any_number_of_threads(counts, monkeypatch):
    data, start = wide_inputs()
    a, b, own = start["a"], start["b"], start["own"]
    eta = 0.1 * data["x"] + a[data["sorted"]] + b[data["mixed"]] + own[:-1] - 0.5 * own[1:]
    pull = np.exp(eta) - data["y"]
    expected = np.r_[
        pull @ data["x"],
        a + np.bincount(data["sorted"], pull),
        b + np.bincount(data["mixed"], pull),
        np.r_[pull, 0] - 0.5 * np.r_[0, pull],
    ]
    joint = tmbpy.Objective(counts, data, start)
    marginal = tmbpy.Objective(counts, data, start, random=["a", "b"], map={"own": -1})
    results = []
    for threads in ("1", "2", "5"):
        monkeypatch.setenv("TMBPY_THREADS", threads)
        joint.fn(joint.par + 0.01), marginal.fn([0.2])  # so that nothing is remembered
        results.append(np.r_[joint.gr(), marginal.fn(), marginal.gr()])
    np.testing.assert_allclose(results[0][:-2], expected, rtol=1e-10, atol=1e-12)
    np.testing.assert_allclose(results[0][-1], (marginal.fn([0.1001]) - marginal.fn([0.0999])) / 2e-4, rtol=1e-6)
    np.testing.assert_array_equal(results[1:], [results[0]] * 2)


def test_a_forked_process_can_use_threads_too(counts, monkeypatch, recwarn):
    monkeypatch.setenv("TMBPY_THREADS", "2")
    objective = tmbpy.Objective(counts, *wide_inputs())
    value = objective.fn()
    objective.fn(objective.par + 0.01)
    if (child := os.fork()) == 0:
        os._exit(int(objective.fn() != value))
    assert os.waitpid(child, 0)[1] == 0


def test_a_long_recursion_has_the_forward_algorithms_gradient(template):
    model = template("""
        DATA_VECTOR(y); PARAMETER_MATRIX(move); PARAMETER_VECTOR(mean);
        vector<Type> belief = vector<Type>::Ones(3);
        Type nll = 0;
        for (int t = 0; t < y.size(); t++) {
          belief = move * belief * dnorm(y(t), mean, Type(1));
          nll -= log(belief.sum());
          belief /= Type(belief.sum());
        }
        return nll;
    """)
    rng = np.random.default_rng(2)
    y = rng.normal(size=300)

    def by_numpy(par):
        belief, nll = np.ones(3), 0
        for value in y:
            belief = par[:9].reshape(3, 3, order="F") @ belief * np.exp(-((value - par[9:]) ** 2) / 2)
            nll, belief = nll - np.log(belief.sum() / np.sqrt(2 * np.pi)), belief / belief.sum()
        return nll

    objective = tmbpy.Objective(model, {"y": y}, {"move": rng.uniform(0.1, 1, (3, 3)), "mean": [-1, 0, 1]})
    by_complex_step = [by_numpy(objective.par + 1e-30j * unit).imag / 1e-30 for unit in np.identity(12)]
    np.testing.assert_allclose(objective.gr(), by_complex_step, rtol=1e-11)
    differences = [
        (objective.gr(objective.par + h) - objective.gr(objective.par - h)) / 2e-6 for h in 1e-6 * np.eye(12)
    ]
    np.testing.assert_allclose(objective.he(), differences, rtol=1e-6, atol=1e-6)


@pytest.fixture(scope="module")
def additive(template):
    return template("""
        DATA_VECTOR(y); DATA_MATRIX(Z); DATA_MATRIX(W); DATA_IVECTOR(group); DATA_SCALAR(lag);
        PARAMETER(mu); PARAMETER(log_sd); PARAMETER_VECTOR(u); PARAMETER_VECTOR(v); PARAMETER_VECTOR(g);
        vector<Type> smooth = Z * (exp(log_sd) * u), eta = mu + smooth + W * v + g(group);
        for (int i = 1; i < y.size(); i++) eta(i) += lag * smooth(i - 1);
        return 0.5 * ((u * u).sum() + (v * v).sum() + (g * g).sum()) + (exp(eta) - y * eta).sum();
    """)


@pytest.mark.parametrize(("random", "lag"), [("u", 0), ("ug", 0), ("uvg", 0), ("uvg", 0.3)])
def test_a_dense_design_has_the_laplace_approximation_of_dense_algebra(additive, random, lag):
    rng, n = np.random.default_rng(3), 300
    data = {"Z": rng.normal(0, 0.3, (n, 20)), "W": rng.normal(0, 0.1, (n, 9)), "group": rng.integers(0, 5, n)}
    y = rng.poisson(np.exp(0.5 + data["Z"] @ rng.normal(0, 0.5, 20)))
    start = {"mu": 0.3, "log_sd": -0.4, "u": np.zeros(20), "v": np.zeros(9), "g": np.zeros(5)}

    def by_numpy(par):
        smooth = np.exp(par[1]) * (data["Z"] + lag * np.vstack([np.zeros(20), data["Z"][:-1]]))
        columns = {"u": smooth, "v": data["W"], "g": np.identity(5)[data["group"]]}
        design = np.hstack([columns[name] for name in random])
        x = np.zeros(design.shape[1])
        for _ in range(30):
            eta = par[0] + design @ x
            hessian = np.identity(len(x)) + design.T * np.exp(eta) @ design
            x -= np.linalg.solve(hessian, x + design.T @ (np.exp(eta) - y))
        return x @ x / 2 + (np.exp(eta) - y * eta).sum() + np.linalg.slogdet(hessian / (2 * np.pi))[1] / 2

    held = {name: -1 for name in "uvg" if name not in random}
    objective = tmbpy.Objective(additive, data | {"y": y, "lag": lag}, start, random=list(random), map=held)
    assert objective.fn() == pytest.approx(by_numpy(objective.par), rel=1e-11)
    slopes = [(by_numpy(objective.par + h) - by_numpy(objective.par - h)) / 2e-5 for h in 1e-5 * np.identity(2)]
    np.testing.assert_allclose(objective.gr(), slopes, rtol=1e-7)
    assert "matrix product, 300 x 20 x 1" in set(objective.explain().kernels["formula"])


def test_explain_gives_the_kernels_and_says_when_the_hessian_is_dense(template):
    model = template("""
        DATA_VECTOR(y); DATA_INTEGER(centred); PARAMETER(log_sd); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u);
        Type nll = 0, state = 0;
        for (int t = 0; t < y.size(); t++) {
          Type next = centred ? u(t) : state + u(t);
          nll -= dnorm(centred ? next - state : u(t), Type(0), exp(log_sd), true);
          nll += exp(next) - y(t) * next;
          state = next;
        }
        return nll;
    """)
    sparse, dense = (tmbpy.Objective(model, {"y": 2 + np.arange(150) % 7, "centred": c}).explain() for c in (1, 0))
    assert (sparse.hessian_nonzeros, sparse.factor_nonzeros, sparse.hints) == (299, 299, [])
    assert dense.hessian_nonzeros == 150 * 151 // 2
    assert "The Hessian is dense in u." in repr(dense)
    assert sparse.kernels["share"].sum() == pytest.approx(1)
    assert sparse.kernels["width"].max() >= 149
    assert sparse.kernels["formula"].str.contains("exp(u[i])", regex=False).any()


def test_a_tape_too_large_for_memory_is_refused_with_its_line(source):
    path = source("PARAMETER(a, 1);\nType total = 0;\nfor (double k = 1;; k++) total += exp(a * k);\nreturn total;")
    tmbpy.compile(path)
    code = f"""
import resource, tmbpy
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
try:
    tmbpy.Objective({str(path)!r}, {{}})
except tmbpy.TooLargeError as error:
    print(error)
"""
    said = in_new_process(code, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    assert f"{path}:5:" in said
    assert "operations needs" in said
    assert "GB" in said


@pytest.fixture(scope="module")
def constrained(template):
    return template("""
        DATA_VECTOR(y); DATA_INTEGER(kind); PARAMETER(log_tau); PARAMETER(a);
        PARAMETER_VECTOR(u, y.size() + 1); RANDOM_EFFECT(u);
        int n = y.size();
        vector<Type> field = u.head(n), steps = diff(field);
        Type nll = 0.5 * exp(log_tau) * (steps * steps).sum() - 0.5 * (n - 1) * log_tau + 0.5 * a * a;
        Type mean = field.mean(), weight = exp(field).sum();
        // The last effect is an intercept, so that only the first term's sum identifies the field's level.
        if (kind == 0) nll += 0.5 * exp(a + 9) * mean * mean - 0.5 * a + (exp(u(n) + field) - y * (u(n) + field)).sum();
        if (kind > 0) nll += 0.5 * (u * u).sum() - (y * (field - log(weight))).sum();
        if (kind > 1) nll += 0.5 * pow(sin(field - a * mean).sum(), 2) / n;
        ADREPORT(mean);
        return nll;
    """)


@pytest.mark.parametrize(("kind", "sums"), [(0, 1), (1, 1), (2, 3)])
def test_wide_sums_stay_out_of_the_factor_and_change_no_result(constrained, kind, sums):
    n = 150
    data = {"y": np.random.default_rng(4).poisson(np.exp(1.5 + np.sin(np.arange(n) / 9))), "kind": kind}
    objective, joint = tmbpy.Objective(constrained, data), tmbpy.Objective(constrained, data, random=[])
    explanation = objective.explain()
    assert explanation.wide_sums == sums
    assert explanation.factor_nonzeros < 4 * n

    def dense(par):
        point = np.r_[par, np.zeros(n + 1)]
        point[-1] = 1.5 * (kind == 0)
        for step in np.r_[np.full(8, 0.3), np.ones(12)]:
            hessian = joint.he(point)
            point[2:] -= step * np.linalg.solve(hessian[2:, 2:], joint.gr(point)[2:])
        return joint.fn(point) + np.linalg.slogdet(hessian[2:, 2:] / (2 * np.pi))[1] / 2, hessian

    par = np.array([2.0, 0.3])
    assert objective.fn(par) == pytest.approx(dense(par)[0], rel=1e-11)
    slopes = [(dense(par + h)[0] - dense(par - h)[0]) / 2e-4 for h in 1e-4 * np.identity(2)]
    np.testing.assert_allclose(objective.gr(par), slopes, rtol=1e-6, atol=1e-7)

    fit = tmbpy.fit(constrained, data)
    precision = fit.joint_precision.toarray()
    np.testing.assert_allclose(precision[2:], dense(fit.par)[1][2:], rtol=1e-6, atol=1e-7)
    covariance = np.linalg.inv(precision)[2:, 2:]
    np.testing.assert_allclose(fit.std_errors["u"], np.sqrt(np.diag(covariance)), rtol=1e-6)
    assert fit.std_errors["mean"] == pytest.approx(np.sqrt(covariance[:n, :n].mean()), rel=1e-6)
