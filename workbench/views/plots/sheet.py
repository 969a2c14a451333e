"""A figure that shows in a notebook without pyplot, and saves to the same bytes every time."""

import io
import os
import re
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# Matplotlib salts the names of markers and clip paths at random, unless a global setting says otherwise.
_SALTED_NAME = re.compile(rb'(id="|#)((?:[mph]|C[0-9a-f]+_[0-9a-f]+_)[0-9a-f]{10})(?=["\)])')
# It copies each text into a comment, where XML forbids these.
_CONTROLS = bytes(code for code in range(32) if code not in b"\t\n\r")
_CSS_PIXELS_PER_INCH = 105


class Sheet(Figure):
    def savefig(self, fname: Any, **options: Any) -> None:
        is_path = isinstance(fname, str | os.PathLike)
        kind = (options.get("format") or (Path(fname).suffix[1:] if is_path else "")).lower()
        if kind in _UNDATED:
            options["metadata"] = _UNDATED[kind] | (options.get("metadata") or {})
        if kind != "svg":
            super().savefig(fname, **options)
            return
        buffer, names = io.BytesIO(), dict[bytes, int]()
        options["format"] = "svg"
        super().savefig(buffer, **options)
        svg = _SALTED_NAME.sub(lambda m: b"%bid%d" % (m[1], names.setdefault(m[2], len(names))), buffer.getvalue())
        svg = svg.translate(None, _CONTROLS)
        if is_path:
            Path(fname).write_bytes(svg)
        else:
            fname.write(svg.decode() if isinstance(fname, io.TextIOBase) else svg)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=2 * _CSS_PIXELS_PER_INCH)
        return buffer.getvalue(), {"width": round(self.get_figwidth() * _CSS_PIXELS_PER_INCH)}
