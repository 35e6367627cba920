"""Where the files that the wheel installs beside the extension module are."""

from pathlib import Path

from tmbpy import _core

ROOT = Path(_core.__file__).parent
INCLUDE = ROOT / "include"
MODELS = ROOT / "models"
STAN = ROOT / "stan"
CORE_LIBRARY = ROOT / "libtmbpy.so"
