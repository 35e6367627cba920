import itertools
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cmdstanpy
import matplotlib
import numpy as np
import pytest

import tmbpy
from tmbpy.compiler import toolchain

matplotlib.use("agg")

HEAD = "#include <TMB.hpp>\ntemplate <class Type> Type objective_function<Type>::operator()() {\n"


def stored(file, prefix):
    """Arrays that a script in benchmarks/ has saved from R."""
    with np.load(Path(__file__).with_name(f"{file}.npz")) as arrays:
        return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}


def in_new_process(program, **options):
    """What a Python program prints."""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="session", autouse=True)
def build_cache(tmp_path_factory):
    """An empty cache, unless the caller names one to keep."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMBPY_CACHE_DIR", os.environ.get("TMBPY_CACHE_DIR") or str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def interruptible():
    """A shell makes its background jobs ignore Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """A new cache, and a compiler that copies the slow precompiled header and runtime from the session's.

    The compiler first runs the shell commands in $BEFORE. Returns a function that lists the files it has made.
    """
    (tools := toolchain.find()).prepare()
    warm, log, compiler = shlex.quote(str(tools.folder)), tmp_path / "made", tmp_path / "compiler"
    log.touch()
    compiler.write_text(f"""#!/bin/sh
        for output; do :; done
        name=${{output##*/}}
        case $name in -*) ;; *) eval "$BEFORE"; echo $name >> {shlex.quote(str(log))};; esac
        [ -f {warm}/$name ] && exec cp {warm}/$name "$output"
        exec {shlex.join(tools.command)} "$@"
    """)
    compiler.chmod(0o700)
    monkeypatch.setenv("CXX", shlex.quote(str(compiler)))
    monkeypatch.setenv("TMBPY_CACHE_DIR", str(tmp_path / "a caché, #1"))
    yield lambda: sorted(log.read_text().split())
    shutil.rmtree(tmp_path / "a caché, #1", ignore_errors=True)


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """Writes a template. Its body starts on line 3."""
    folder, numbers = tmp_path_factory.mktemp("templates"), itertools.count()

    def write(body, path=None, before=""):
        path = path or folder / f"model{next(numbers)}.cpp"
        path.write_text(before + HEAD + body.strip("\n") + "\n}\n")
        return path

    return write


@pytest.fixture(scope="session")
def template(source):
    return lambda body: tmbpy.compile(source(body))


@pytest.fixture(params=["native", "stan"])
def engine(request):
    if request.param == "stan" and not os.environ.get("CI"):
        try:
            cmdstanpy.cmdstan_path()
        except ValueError:
            pytest.skip("CmdStan is not installed")
    return request.param


@pytest.fixture(params=tmbpy._core.instruction_sets())
def instruction_set(request, monkeypatch):
    monkeypatch.setenv("TMBPY_INSTRUCTION_SET", request.param)


@pytest.fixture(scope="session")
def two_levels(template):
    """u ~ N(mu, 1) and y ~ N(u, 1)."""
    return template("""
        DATA_VECTOR(y); PARAMETER(mu); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u);
        vector<Type> log_lik = dnorm(y, u, Type(1), true);
        Type total = u.sum();
        REPORT(u); REPORT(mu); REPORT(log_lik); ADREPORT(u); ADREPORT(total);
        SIMULATE { y = rnorm(u, Type(1)); REPORT(y); }
        return -sum(dnorm(u, mu, Type(1), true)) - sum(log_lik);
    """)


@pytest.fixture(scope="session")
def echo_inputs(template):
    return template("""
        DATA_VECTOR(x); DATA_IVECTOR(k); DATA_SCALAR(weight, 2.5);
        PARAMETER(alpha, 1); PARAMETER_VECTOR(b, x.size(), 4);
        REPORT(x); REPORT(k); REPORT(weight); REPORT(alpha); REPORT(b);
        return alpha * alpha + (b * b).sum();
    """)


@pytest.fixture(scope="session")
def regression(template):
    return template("""
        DATA_VECTOR(y); DATA_MATRIX(X); PARAMETER_VECTOR(beta, X.cols()); PARAMETER(log_sd);
        return -sum(dnorm(y, X * beta, exp(log_sd), true));
    """)
