"""The installed version, and where the files that the wheel puts beside the extension module are."""

from importlib import metadata
from pathlib import Path

from tmbpy import _core

VERSION = metadata.version("tmbpy")
ROOT = Path(_core.__file__).parent
INCLUDE = ROOT / "include"
MODELS = ROOT / "models"
STAN = ROOT / "stan"
CORE_LIBRARY = ROOT / "libtmbpy.so"
