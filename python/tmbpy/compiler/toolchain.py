"""The user's C++ compiler, and what is built with it once: the precompiled header and the recording runtime."""

import functools
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from tmbpy import resources
from tmbpy.compiler import cache, zig
from tmbpy.compiler.messages import outside_cause
from tmbpy.errors import CompileError

# C++17, because C++20 rejects constructors spelled as many TMB templates spell them.
# Hidden symbols give each library its own CppAD tape, which would otherwise be shared by the whole process.
COMMON_FLAGS = (
    *("-std=gnu++17", "-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden", "-ffp-contract=off"),
    *("-DNDEBUG", "-D_GLIBCXX_ASSERTIONS", "-isystem", str(resources.INCLUDE)),
)
# A template runs once for a fit, so more optimisation would cost more than it saves.
# -g1 keeps the line numbers, in a format that older addr2line reads correctly from Clang too.
# The sanitiser's checks call our runtime, not its own library.
TEMPLATE_FLAGS = (
    *("-O1", "-gdwarf-4", "-g1", "-fno-optimize-sibling-calls"),
    *("-fsanitize=integer-divide-by-zero,bounds,return", "-fno-sanitize-recover=all"),
)
RUNTIME_FLAGS = ("-O2",)


@dataclass(frozen=True)
class Toolchain:
    command: tuple[str, ...]
    folder: Path  # in the cache; its name covers the compiler, the flags and the headers

    @property
    def prelude(self) -> Path:
        return self.folder / "prelude.hpp"

    @property
    def runtime(self) -> Path:
        return self.folder / "runtime.o"

    @property
    def link_flags(self) -> tuple[str, ...]:
        return _link_flags(self.command)

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        if not zig.runs_in(self.command):
            return _run([*self.command, *COMMON_FLAGS, *map(str, arguments)])
        with zig.caches(self.folder / "zig") as variables:
            return _run([*self.command, *COMMON_FLAGS, *zig.CHECK_FLAGS, *map(str, arguments)], variables)

    def prepare(self) -> None:
        """Builds the header and the runtime, unless the cache has them."""
        products = self.prelude, self.folder / f"{self.prelude.name}.gch", self.runtime
        if cache.has(*products):
            return
        with cache.building(self.folder) as scratch:
            if cache.has(*products):
                return
            (scratch / "prelude").write_text('#include "tmbpy/prelude.hpp"\n')
            cache.publish(scratch / "prelude", self.prelude)
            sources = [
                file for folder in ("math", "runtime") for file in sorted((resources.INCLUDE / folder).glob("*.cpp"))
            ]
            (scratch / "runtime.cpp").write_text(
                "".join(f'#include "{file.parent.name}/{file.name}"\n' for file in sources)
            )
            jobs: dict[str, tuple[str | Path, ...]] = {
                f"{self.prelude.name}.gch": (*TEMPLATE_FLAGS, "-x", "c++-header", self.prelude),
                self.runtime.name: (*RUNTIME_FLAGS, "-c", scratch / "runtime.cpp"),
            }
            pool = ThreadPoolExecutor()
            runs = [pool.submit(self.run, *jobs[name], "-o", scratch / name) for name in jobs]
            pool.shutdown(wait=False)  # so that Ctrl-C need not wait for the compiler
            while wait(runs, timeout=0.1).not_done:  # a signal that lands on another thread would not end one long wait
                pass
            for done in (run.result() for run in runs):
                if done.returncode:
                    cause = outside_cause(done.stdout, done.returncode) or f"\n{done.stdout[:2000]}"
                    raise CompileError(f"{shlex.join(self.command)} cannot build tmbpy's headers: {cause}", done.stdout)
            for name in jobs:
                cache.publish(scratch / name, self.folder / name)


def find() -> Toolchain:
    """The compiler that CXX names, or else the system's, or else the one in the `ziglang` package."""
    system = next(((name,) for name in ("c++", "g++", "clang++") if shutil.which(name)), ())
    command = tuple(shlex.split(os.environ.get("CXX", ""))) or system or zig.installed() or ("c++",)
    return Toolchain(command, cache.entry("headers", _identity(command)))


@functools.cache
def _link_flags(command: tuple[str, ...]) -> tuple[str, ...]:
    if sys.platform == "darwin":
        return ("-shared",)
    if zig.runs_in(command):
        return zig.LINK_FLAGS
    # A compiler can be newer than the C++ library that Python has loaded, as conda's often is.
    has_static = Path(_run([*command, "-print-file-name=libstdc++.a"]).stdout.strip()).is_absolute()
    return "-shared", "-Wl,-Bsymbolic,-z,defs,--exclude-libs,ALL", "-ldl", *["-static-libstdc++"] * has_static


@functools.cache
def _identity(command: tuple[str, ...]) -> str:
    own = [
        file
        for pattern in ("*.h*", "R_ext/*", "abi/*", "math/*", "runtime/*", "tmbpy/**/*.hpp")
        for file in sorted(resources.INCLUDE.glob(pattern))
    ]
    others = [resources.INCLUDE / name for name in ("TMB.hpp", "cppad/configure.hpp", "Eigen/src/Core/util/Macros.h")]
    # Clang rejects a precompiled header whose sources have been reinstalled, even unchanged.
    stamps = [str(file.stat().st_mtime_ns) for file in others]
    flags = (*command, *COMMON_FLAGS, *TEMPLATE_FLAGS, *RUNTIME_FLAGS, *zig.CHECK_FLAGS, *_link_flags(command))
    return cache.digest(_run([*command, "-v"]).stdout, *flags, *stamps, *(file.read_bytes() for file in own + others))


def _run(command: list[str], defaults: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            env=(defaults or {}) | os.environ | {"LC_ALL": "C"},  # the messages are parsed
        )
    except OSError as error:
        raise CompileError(
            f"cannot run the C++ compiler {command[0]!r} ({error.strerror}); "
            "install GCC, Clang or tmbpy's `zig` extra, or set CXX"
        ) from error
