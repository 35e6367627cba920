"""Whatever goes wrong inside a template is an exception that names its line."""

import pytest

import tmbpy

MISTAKES = [
    ("x = u(g(2));", r"index 3 is out of range for size 3"),
    ("x = u[-1];", r"index -1 is out of range for size 3"),
    ("x = u.coeffRef(7);", r"index 7 is out of range for size 3"),
    ("x = u(g).sum();", r"index 3 is out of range for size 3"),
    ("x = (u + v).sum();", r"sizes do not match .*: length 3 and length 4"),
    ("u += v;", r"sizes do not match"),
    ("x = dnorm(u, v, x, true).sum();", r"in dnorm: length 3 and length 4"),
    ("x = m(2, 0);", r"row 2 is out of range for size 2"),
    ("x = m.col(5).sum();", r"column 5 is out of range for size 3"),
    ("x = m.block(1, 1, 2, 2).sum();", r"out of range"),
    ("x = (m * v).sum();", r"matrix product: 2 x 3 and length 4"),
    ("x = u.segment(2, 2).sum();", r"segment of length 2 from index 2 is out of range for size 3"),
    ("u << 1, 2;", r"Too few coefficients"),
    ("u << 1, 2, 3, 4;", r"Too many"),
    ("x = density::MVNORM(m)(u);", r"MVNORM needs a square matrix, but has one of 2 x 3"),
    ("x = std::vector<Type>(2)[g(2)];", r"standard container is out of range"),
    ("x = 10 / (g(0) - 1);", r"an integer is divided by zero"),
    ("double raw[3] = {}; x = raw[g(2) + 1];", r"index 4 is out of range for a C array"),
    ("matrix<Type> s = m.leftCols(2); s += s.transpose();", r"aliasing detected"),
    ('Rf_error("code %d", 42);', r"code 42"),
    ("x = rnorm(x, x);", r"belong inside a SIMULATE block"),
    ("RANDOM_EFFECT(v);", r"RANDOM_EFFECT\(v\) must follow a parameter"),
    ("try { x = u(9); } catch (...) {}", r"index 9"),
    ("std::abort();", r"the template called abort"),
    ("exit(1);", r"the template called exit"),
    ("assert(g(0) == 0);", r"assert\(g\(0\) == 0\) has failed"),
    ("[&]() noexcept { x = u(8); }();", r"index 8"),
    ("std::terminate();", r"called terminate"),
]
THROWN = [
    ('throw std::runtime_error("my own");', "my own"),
    ("throw 42;", "threw an exception"),
    ("x = std::vector<double>(std::size_t(1) << 55).at(g(0));", "out of memory"),
    (r'struct Rude { ~Rude() { Rf_error("%s", "\xff rude"); } } rude; throw 1;', "rude"),
    ("[&]() noexcept { if (g(0)) throw 1; }();", "a noexcept function"),
]
DATA = {"g": [1, 2, 3], "v": [1, 2, 3, 4]}


@pytest.fixture(scope="module")
def mistakes(source):
    cases = "\n".join(f"if (which == {number}) {{ {code} }}" for number, (code, _) in enumerate(MISTAKES + THROWN))
    body = f"""
        DATA_INTEGER(which); DATA_IVECTOR(g); DATA_VECTOR(v);
        PARAMETER_VECTOR(u, 3, 2); matrix<Type> m(2, 3); Type x = 1;
        {cases}
        return x * u.sum();
    """
    return tmbpy.compile(source(body, before="#include <TMB.hpp>\n#undef NDEBUG\n#include <cassert>\n"))


@pytest.mark.parametrize("which", range(len(MISTAKES)))
def test_a_mistake_is_an_exception_with_its_line(mistakes, which):
    with pytest.raises(tmbpy.TemplateError, match=MISTAKES[which][1]) as caught:
        tmbpy.Objective(mistakes, DATA | {"which": which})
    assert str(caught.value).startswith(f"{mistakes.source}:{8 + which}: ")
    assert MISTAKES[which][0] in str(caught.value)
    assert tmbpy.Objective(mistakes, DATA | {"which": -1}).fn() == 6


@pytest.mark.parametrize("which", range(len(THROWN)))
def test_whatever_a_template_throws_is_an_exception_and_leaves_the_checks_on(mistakes, which):
    with pytest.raises(tmbpy.TemplateError, match=THROWN[which][1]):
        tmbpy.Objective(mistakes, DATA | {"which": len(MISTAKES) + which})
    with pytest.raises(tmbpy.TemplateError, match="Too few coefficients"):
        tmbpy.Objective(mistakes, DATA | {"which": 12})
    assert tmbpy.Objective(mistakes, DATA | {"which": -1}).fn() == 6


def test_a_mistake_in_a_local_header_names_that_header(source, tmp_path):
    (tmp_path / "helper.hpp").write_text(
        "#include <TMB.hpp>\ntemplate <class T> T fifth(vector<T> v) {\nreturn v(4); }"
    )
    path = source("PARAMETER_VECTOR(u, 2); return fifth(u);", tmp_path / "m.cpp", '#include "helper.hpp"\n')
    with pytest.raises(tmbpy.TemplateError, match=r"helper\.hpp:3: index 4"):
        tmbpy.Objective(path, {})
