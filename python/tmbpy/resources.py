"""The installed version, the files that the wheel puts beside the extension module, and the type of a path."""

import os
from importlib import metadata
from pathlib import Path
from typing import TypeAlias

from tmbpy import _core

FilePath: TypeAlias = str | os.PathLike[str]

VERSION = metadata.version("tmbpy")
ROOT = Path(_core.__file__).parent
INCLUDE = ROOT / "include"
MODELS = ROOT / "models"
STAN = ROOT / "stan"
CORE_LIBRARY = ROOT / "libtmbpy.so"
