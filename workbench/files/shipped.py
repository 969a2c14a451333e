"""Where the folders that come with the package are."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped(folder: Literal["assets", "docs", "notebooks"]) -> Path:
    """Inside the package when installed from a wheel, and beside it in a checkout."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder
