"""What is installed, and what serves a machine without a compiler."""

import shutil
import sys
import types
from importlib.machinery import ModuleSpec

import pytest

import tmbpy
from tmbpy import resources
from tmbpy.compiler import toolchain


def test_type_checkers_find_the_annotations():
    assert (resources.ROOT / "py.typed").is_file()
    assert (resources.ROOT / "_core.pyi").is_file()


def test_no_header_is_under_the_lgpl():
    headers = [file for file in resources.INCLUDE.rglob("*") if file.is_file()]
    assert len(headers) > 500
    assert not [file for file in headers if b"Lesser General Public" in file.read_bytes()]


def test_ziglang_is_the_compiler_only_where_there_is_no_other(monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "g++").touch(0o755)
    monkeypatch.setattr(toolchain, "_identity", lambda command: "")
    package = types.ModuleType("ziglang")
    package.__spec__ = ModuleSpec("ziglang", None, origin=str(tmp_path / "__init__.py"))
    monkeypatch.setitem(sys.modules, "ziglang", package)
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert toolchain.find().command == ("g++",)

    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    assert toolchain.find().command[:2] == (str(tmp_path / "zig"), "c++")

    monkeypatch.setitem(sys.modules, "ziglang", None)
    with pytest.raises(tmbpy.CompileError, match="`zig` extra"):
        toolchain.find().run("--version")


@pytest.mark.parametrize(("index", "place"), [(-1, r"m\.cpp:5: index -1"), (1, r"helper\.hpp:3: index 2")])
def test_a_mistake_has_its_line_without_binutils(source, tmp_path, monkeypatch, index, place):
    (tmp_path / "helper.hpp").write_text(
        "#include <TMB.hpp>\ntemplate <class T> T after(const vector<T>& v, int i) {\nreturn v(i + 1); }"
    )
    body = "DATA_INTEGER(i); PARAMETER_VECTOR(u, 2);\nType x = u(i);\nreturn x + after(u, i);"
    model = tmbpy.compile(source(body, tmp_path / "m.cpp", '#include "helper.hpp"\n'))
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(tmbpy.TemplateError, match=place):
        tmbpy.Objective(model, {"i": index})
