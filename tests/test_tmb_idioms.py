"""What published templates do that TMB's manual does not mention, and what they ask for that tmbpy lacks."""

import numpy as np
import pytest
import scipy.sparse
from scipy import stats

import tmbpy

approx = pytest.approx

# Templates define these globally. The second line has names that tmbpy uses inside, and the third R's optional ones.
OWN_FUNCTIONS = """
    isNA square dlnorm posfun dlognorm dcauchy dmvnorm plogis qlogis pnbinom pbinom rmultinom sign logdet
    extent flatten multiply invert assign update derive peek elementwise fail
    length nrows isNull isMatrix
""".split()  # noqa: SIM905
OWN_VARIABLES = ["gamma", "beta", "dt", "df", "I", "time", "theta", "data", "parameters", "report", "index", "y1"]


@pytest.fixture(scope="module")
def idioms(source):
    functions = "".join(f"template <class V> auto {name}(const V& x) {{ return x.sum(); }}\n" for name in OWN_FUNCTIONS)
    before = f"""
        #include <TMB.hpp>
        #include <sstream>
        const double PI = 3;
        {functions}
        struct Cube {{
          template <class T> T operator()(vector<T> x) {{
            std::ostringstream text;
            text << x(0) << x;
            if (isnan(x(0)) || isinf(x(0)) || !isfinite(x(0)) || !isinf(x(0) / 0.0)) return 0;
            return T(int(text.str().size())) * x(0) * x(0) * x(0);
          }}
        }};
    """
    body = f"""
        DATA_INTEGER(which); PARAMETER_VECTOR(u, 2, 2);
        if (which == 0) return PI * ({" + ".join(f"{name}(u)" for name in OWN_FUNCTIONS)});
        if (which == 1) {{
          {" ".join(f"DATA_SCALAR({name}, 1)" for name in OWN_VARIABLES)}
          return u(0) * ({" + ".join(OWN_VARIABLES)});
        }}
        if (which == 2) {{
          vector<Type> by_index = u.size(), by_size_t = std::vector<int>(3).size();
          return u(0) * Type(int(by_index.size() * by_size_t.size()));
        }}
        if (which == 3) {{
          using namespace density;
          SparseMatrix<Type> Q = asSparseMatrix(matrix<Type>(u.matrix().asDiagonal()));
          return invertSparseMatrix(Q).sum();
        }}
        matrix<Type> outer = u.matrix() * u.matrix().transpose();
        if (which == 5) return u(0) - outer.row(0) * outer.col(0);
        if (which == 6) return outer(std::vector<int>{{1, 1, 0}}, Eigen::all).sum() + outer(0, size_t(0));
        return autodiff::gradient(Cube(), vector<Type>(u.head(1)))(0);
    """
    return tmbpy.compile(source(body, before=before))


@pytest.mark.parametrize(
    ("which", "value", "gradient"),
    [
        pytest.param(0, 12 * len(OWN_FUNCTIONS), [3 * len(OWN_FUNCTIONS)] * 2, id="own global names"),
        pytest.param(1, 2 * len(OWN_VARIABLES), [len(OWN_VARIABLES), 0], id="data that shadow other names"),
        pytest.param(2, 12, [6, 0], id="a vector initialised with a size"),
        pytest.param(3, 1, [-0.25, -0.25], id="names that come with the density namespace"),
        pytest.param(4, 24, [24, 0], id="printing and tests of finiteness inside autodiff"),
        pytest.param(5, -30, [-47, -16], id="a scalar less a row times a column"),
        pytest.param(6, 28, [14, 14], id="rows picked by a list"),
    ],
)
def test_an_idiom_means_what_it_does_in_tmb(idioms, which, value, gradient):
    objective = tmbpy.Objective(idioms, {"which": which})
    assert (objective.fn(), objective.gr()) == (approx(value), approx(gradient))


@pytest.fixture(scope="module")
def peeking(template):
    return template("""
        DATA_VECTOR(y); DATA_MATRIX(X); PARAMETER(a, 1); Type nll = 0;
        if (!R_FINITE(asDouble(a))) Rf_error("not finite");
        for (int i = 0; i < y.size(); i++) nll += exp(a * y(i));
        matrix<Type> scaled = a * (asDouble(a) > 50 ? X : matrix<Type>(X.transpose()));
        Type corner = atomic::matinv(scaled)(0, 1);
        return nll + corner + (asDouble(a) > 100 ? a : -a);
    """)


def test_a_harmless_as_double_is_exact_on_each_side_of_its_branches(peeking):
    """So many recordings would be past the budget if they differed."""
    y, X = np.linspace(-1e-3, 1e-3, 150_000), np.random.default_rng(1).normal(size=(20, 20))
    objective, inverse = tmbpy.Objective(peeking, {"y": y, "X": X}), np.linalg.inv(X)
    for a in [*range(1, 260), 3, 70]:
        corner, side = inverse[0, 1] if a > 50 else inverse[1, 0], 1 if a > 100 else -1
        assert objective.fn([a]) == approx(np.exp(a * y).sum() + corner / a + side * a, rel=1e-12)
        assert objective.gr([a]) == approx(y @ np.exp(a * y) - corner / a**2 + side, rel=1e-9)


@pytest.fixture(scope="module")
def field(template):
    """With `full` the template normalises the field's density itself."""
    model = template("""
        DATA_INTEGER(flag); DATA_INTEGER(full, 0); DATA_SPARSE_MATRIX(G); DATA_VECTOR(y);
        PARAMETER(log_kappa); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u);
        Eigen::SparseMatrix<Type> Q = G;
        for (int i = 0; i < y.size(); i++) Q.coeffRef(i, i) += exp(log_kappa);
        Type nll = density::GMRF(Q, full == 1)(u);
        if (flag == 0) return nll;
        PARAMETER(mu); Type total = exp(u).sum(); ADREPORT(total);
        return nll - dnorm(y, mu + u, Type(0.5), true).sum();
    """)
    G = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(40, 40))
    return model, {"G": G, "y": np.random.default_rng(2).normal(1, 1, 40)}


def test_normalize_gives_the_gaussian_marginal(field):
    model, data = field

    def exact(log_kappa, mu):
        covariance = np.linalg.inv(data["G"].toarray() + np.exp(log_kappa) * np.eye(40)) + 0.25 * np.eye(40)
        return -stats.multivariate_normal(np.full(40, mu), covariance).logpdf(data["y"])

    objective, par = tmbpy.Objective(model, data, normalize="flag"), np.array([0.3, 0.8])
    assert objective.fn(par) == approx(exact(*par), rel=1e-12)
    assert objective.gr(par) == approx([(exact(*par + h) - exact(*par - h)) / 2e-5 for h in 1e-5 * np.eye(2)], rel=1e-6)


def test_normalize_gives_the_fit_of_the_normalised_template(field):
    model, data = field
    fit, full = tmbpy.fit(model, data, normalize="flag"), tmbpy.fit(model, data | {"flag": 1, "full": 1})
    assert fit.converged
    assert fit.nll == approx(full.nll, abs=1e-8)
    assert fit.summary().std_error.to_numpy() == approx(full.summary().std_error.to_numpy(), rel=1e-4)
    assert fit.profile("log_kappa").interval(0.5) == approx(full.profile("log_kappa").interval(0.5), rel=1e-3)
    assert fit.bias_corrected["total"] == approx(full.bias_corrected["total"], rel=1e-4)
    other = {"y": data["y"][::-1] * 1.2}
    assert fit.refit(other).nll == approx(full.refit(other).nll, abs=1e-7)
    with pytest.raises(tmbpy.InputError, match="normalize='flag' cannot be sampled"):
        tmbpy.sample(fit)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"normalize": "flg"}, "does not read; did you mean 'flag'"),
        ({"normalize": "flag", "random": []}, "needs random effects"),
        ({"normalize": "flag", "reml": ["mu"]}, "cannot be combined"),
    ],
)
def test_normalize_is_refused_where_it_has_no_meaning(field, arguments, message):
    model, data = field
    with pytest.raises(tmbpy.InputError, match=message):
        tmbpy.fit(model, data | {"flag": 1}, **arguments)


def test_what_tmbpy_lacks_is_named_with_its_line(source):
    lacking = {
        "newton::Newton": "newton::Newton(f, start);",
        "newton::Laplace": "newton::Laplace(f, start);",
        "interpol2D": "tmbutils::interpol2D<Type> surface;",
        "TMBad's tape": "TMBad::ADFun<> tape;",
    }
    path = source("\n".join(["int f = 0; vector<Type> start;", *lacking.values(), "return 0;"]))
    with pytest.raises(tmbpy.CompileError) as caught:
        tmbpy.compile(path)
    for line, name in enumerate(lacking, 4):
        assert f"{path}:{line}: error: tmbpy does not support {name}" in str(caught.value)


def test_a_second_tape_is_refused_while_recording_and_works_in_a_report(template):
    model = template("""
        DATA_INTEGER(always); PARAMETER(a);
        if (always || isDouble<Type>::value) {
          std::vector<AD<double>> x{asDouble(a)};
          CppAD::Independent(x);
          ADFun<double> cube(x, std::vector<AD<double>>{0.5 * x[0] * x[0] * x[0]});
          Type slope = cube.Jacobian(std::vector<double>{2})[0];
          REPORT(slope);
        }
        return a * a;
    """)
    with pytest.raises(tmbpy.TemplateError, match="does not support CppAD's Independent"):
        tmbpy.Objective(model, {"always": 1})
    assert tmbpy.Objective(model, {"always": 0}).report([1])["slope"] == 6


def test_rcpp_is_named(source):
    with pytest.raises(tmbpy.CompileError, match=r"\.cpp:1: error: tmbpy does not support Rcpp"):
        tmbpy.compile(source("return 0;", before="#include <Rcpp.h>\n"))


def test_a_function_from_another_file_is_named(source):
    with pytest.raises(tmbpy.CompileError, match=r"declares elsewhere\(int\).*\n.*not support a model in several"):
        tmbpy.compile(source("return elsewhere(1);", before="double elsewhere(int);\n"))
