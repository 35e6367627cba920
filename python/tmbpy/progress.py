"""When a progress bar is welcome."""

import sys


def is_watched() -> bool:
    """Whether this is a terminal or a notebook."""
    return bool(sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules
