"""Imports the packages that only some features need."""

import importlib
from typing import Any

_EXTRAS = {
    "arviz_base": "arviz",
    "matplotlib": "plots",
    "cmdstanpy": "stan",
    "jinja2": "studies",
    "distributed": "dask",
}


def require(module: str, feature: str) -> Any:
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{feature} needs {package}, from tmbpy's `{_EXTRAS[package]}` extra: pip install {package}"
        ) from error
