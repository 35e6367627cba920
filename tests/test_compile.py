from pathlib import Path

import pytest

import tmbpy
from tmbpy import resources
from tmbpy.compiler import toolchain
from tmbpy.compiler.toolchain import Toolchain


def at_three(model):
    return tmbpy.Objective(model, {}).fn([3])


def test_an_edit_gives_a_new_model_and_leaves_the_old_one(source, tmp_path):
    path = source("PARAMETER(a); return a * a;", tmp_path / "edited.cpp")
    old = tmbpy.compile(path)
    source("PARAMETER(a); return 2 * a * a;", path)
    assert (at_three(path), at_three(old)) == (18, 9)


def test_included_files_count_as_content(source, tmp_path):
    folder = tmp_path / "a földer #1 $x"
    (folder / "parts").mkdir(parents=True)
    (folder / "parts" / "outer.hpp").write_text('#include "../../inner.hpp"\n')
    path = source("PARAMETER(a); return FACTOR * a * a;", folder / "my model.cpp", '#include "parts/outer.hpp"\n')
    models = []
    for factor in (1, 2, 1):
        (tmp_path / "inner.hpp").write_text(f"#define FACTOR {factor}\n")
        models.append(tmbpy.compile(path))
    assert [at_three(model) for model in models] == [9, 18, 9]


def test_the_same_text_beside_another_header_is_another_model(source, tmp_path):
    for factor in (3, 4):
        (folder := tmp_path / str(factor)).mkdir()
        (folder / "factor.hpp").write_text(f"#define FACTOR {factor}\n")
        assert (
            at_three(source("PARAMETER(a); return FACTOR * a;", folder / "m.cpp", '#include "factor.hpp"\n'))
            == 3 * factor
        )


def test_another_search_path_finds_other_headers(source, tmp_path, monkeypatch):
    path = source("PARAMETER(a); return FACTOR * a;", tmp_path / "m.cpp", "#include <factor.hpp>\n")
    for factor in (6, 7):
        (folder := tmp_path / str(factor)).mkdir()
        (folder / "factor.hpp").write_text(f"#define FACTOR {factor}\n")
        monkeypatch.setenv("CPATH", str(folder))
        assert at_three(path) == 3 * factor


def test_unchanged_content_is_not_compiled_again_wherever_it_is(source, monkeypatch, capfd):
    tmbpy.compile(source("PARAMETER(a); return 5 * a;"))
    assert capfd.readouterr() == ("", "")
    monkeypatch.setattr(Toolchain, "run", lambda *arguments: pytest.fail("the compiler ran"))
    assert at_three(source("PARAMETER(a); return 5 * a;")) == 15


def test_a_template_saved_on_windows_compiles(source):
    path = source("PARAMETER(a);  // größe\nreturn 7 * a;")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert at_three(path) == 21


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("PARAMETER(alpha);\nreturn alpah;", "alpah"),
        ("PARAMETER(a); vector<std::string> k(2);\nvector<Type> v = k;\nreturn a;", ""),  # found deep inside Eigen
    ],
)
def test_a_compiler_error_starts_with_the_users_file_line_and_message(source, body, message):
    path = source(body)
    with pytest.raises(tmbpy.CompileError) as caught:
        tmbpy.compile(path)
    first_line = str(caught.value).splitlines()[0]
    assert first_line.startswith(f"{path}:4: error: ")
    assert message in first_line


def test_a_forgotten_return_is_an_error(source):
    """GCC finds it when compiling, and Clang when running."""
    with pytest.raises(tmbpy.TmbpyError, match=r"\.cpp:\d+: .*return"):
        tmbpy.Objective(source("PARAMETER(a);"), {})


def test_a_file_that_is_no_template_says_so(tmp_path):
    (path := tmp_path / "empty.cpp").write_text("#include <TMB.hpp>\n")
    with pytest.raises(tmbpy.CompileError, match="does not define objective_function"):
        tmbpy.compile(path)


@pytest.mark.parametrize("header", ["fft.hpp", "Rmath.h", "R_ext/Visibility.h", "tmbpy/r/api.hpp", "runtime/run.cpp"])
def test_the_cache_depends_on_each_of_our_own_headers(header, monkeypatch):
    tools, read = toolchain.find(), Path.read_bytes
    before = toolchain._identity.__wrapped__(tools.command)
    monkeypatch.setattr(Path, "read_bytes", lambda file: read(file) + b" " * (file == resources.INCLUDE / header))
    assert toolchain._identity.__wrapped__(tools.command) != before


def test_a_missing_compiler_is_named(source, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(tmbpy.CompileError, match=r"cannot run the C\+\+ compiler 'no-such-compiler'"):
        tmbpy.compile(source("return 0;"))


def test_a_misspelt_bundled_model_gets_a_suggestion():
    with pytest.raises(FileNotFoundError, match="did you mean 'fluctuating_selection'"):
        tmbpy.compile("fluctuating_selction")
