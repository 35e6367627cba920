"""Template Model Builder for Python: fit and sample C++ likelihood templates."""

import importlib
import importlib.util
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tmbpy.public import *  # noqa: F403
else:
    # The public names load at the first use of any, so that `tmbpy --help` need not wait for NumPy, pandas and SciPy.

    def __getattr__(name: str) -> object:
        if not name.startswith("__") and importlib.util.find_spec(f"{__name__}.{name}"):
            return importlib.import_module(f"{__name__}.{name}")
        public = importlib.import_module(f"{__name__}.public")
        if name != "__all__" and name not in public.__all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(public, name))

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
