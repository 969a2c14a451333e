"""Markdown as HTML. Its mathematics becomes MathML, which browsers set with no script or font to fetch."""

import functools
import html
import re
from typing import Any
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

# Of the environments of several lines, the library sets only `align` as a table.
_LINES = re.compile(r"(\\(?:begin|end))\{(?:align(?:ed)?|flalign|gather(?:ed)?|eqnarray|multline)\*?\}")


def prose_html(markdown: str, *, markup: bool = False) -> str:
    """Any HTML in it stays text, unless it is a notebook's `markup`."""
    return str(_parser(markup).render(markdown))


def first_heading(markdown: str) -> str:
    tokens = _parser(False).parse(markdown)
    headings = (tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open")
    return next(("".join(part.content for part in heading.children or ()) for heading in headings), "")


@functools.cache
def _parser(markup: bool) -> MarkdownIt:
    # As in Pandoc, "$5 or $6" is money. A notebook may have spaces inside the signs, as JupyterLab allows.
    dollars = {"allow_space": markup, "allow_digits": False, "allow_labels": False, "double_inline": True}
    parser = MarkdownIt("js-default", {"html": markup}).use(dollarmath_plugin, renderer=_mathml, **dollars)
    parser.use(amsmath_plugin, renderer=lambda latex: _mathml(latex, {"display_mode": True}))
    return parser.use(anchors_plugin, max_level=4)


def _mathml(latex: str, options: dict[str, Any]) -> str:
    try:
        known = _LINES.sub(r"\1{align*}", latex)
        math = convert_to_element(known, display="block" if options["display_mode"] else "inline")
    except Exception:  # The library's errors share no base.
        return f"<code>{html.escape(latex)}</code>"
    # It spells signs as entities, and its own way of writing them out would let markup through as well.
    for element in math.iter():
        element.text = element.text and html.unescape(element.text)
    return ElementTree.tostring(math, encoding="unicode", short_empty_elements=False)
