"""The Clang inside the `ziglang` package, for machines that have no C++ compiler."""

import importlib.util
import platform
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

# Zig switches its C++ library's checks off, and lets that of local arrays trap. Here they all call our runtime.
CHECK_FLAGS = (
    *("-U_LIBCPP_HARDENING_MODE", "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST"),
    "-U_LIBCPP_ASSERTION_SEMANTIC_DEFAULT",
    "-D_LIBCPP_ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_ENFORCE",
    *("-fno-sanitize-trap=local-bounds", "-fno-sanitize-merge"),
)
# Its C++ library is static and hidden already.
LINK_FLAGS = ("-shared", "-Wl,-Bsymbolic,-z,defs")


def installed() -> tuple[str, ...]:
    """The package's command, or nothing."""
    package = importlib.util.find_spec("ziglang")
    if not package or not package.origin:
        return ()
    # With a target, Zig uses its own C headers, and compiles for every processor of the kind.
    target = ("-target", f"{platform.machine()}-linux-gnu.2.28") if platform.libc_ver()[0] == "glibc" else ()
    return str(Path(package.origin).with_name("zig")), "c++", *target


def runs_in(command: Sequence[str]) -> bool:
    return any(Path(word).name in ("zig", "ziglang", "python-zig") for word in command)


@contextmanager
def caches(folder: Path) -> Iterator[dict[str, str]]:
    """Variables for one run. Zig keeps the C++ library that it builds in `folder`, but no copy of each output."""
    with tempfile.TemporaryDirectory() as outputs:
        yield {"ZIG_GLOBAL_CACHE_DIR": str(folder), "ZIG_LOCAL_CACHE_DIR": outputs}
