"""How widgets show in a kernel that is running a notebook for a static site."""

import html
from typing import Any

from IPython import get_ipython
from ipywidgets import Box, Widget

from workbench.engine.errors import WorkbenchError
from workbench.panels.handout.page import screen_html, text_html
from workbench.panels.screen import Screen

_ABSENT = '<p class="wb-absent">Open the notebook to use this part. {}</p>'


def register() -> None:
    formatter = get_ipython().display_formatter.mimebundle_formatter
    formatter.for_type(Widget, lambda widget: {"text/html": _shown(widget)})
    # A progress bar is gone by the time that anyone reads the page.
    formatter.for_type_by_name("tqdm.notebook", "TqdmHBox", lambda _: {"text/html": ""})


def _screens(widget: Any) -> list[Screen]:
    if isinstance(widget, Box):
        return [screen for child in widget.children for screen in _screens(child)]
    return [widget] if isinstance(widget, Screen) else []


def _shown(widget: Widget) -> str:
    if not (screens := _screens(widget)):
        return _ABSENT.format("")
    workspace = screens[0]._workspace
    if workspace.document.draft is not None:
        return text_html(workspace) + _ABSENT.format("Circuits cannot be drawn on this page.")
    try:
        return screen_html(workspace)
    except WorkbenchError as refusal:
        return text_html(workspace) + _ABSENT.format(html.escape(str(refusal)))
