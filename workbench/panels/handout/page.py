"""One HTML file, with its script, styles and recordings inside."""

import base64
import hashlib
import html
import json
from pathlib import Path

from workbench.panels.handout.prose import first_heading, prose_html
from workbench.panels.handout.recording import record
from workbench.views.algebra import as_sentence
from workbench.workspace.workspace import Workspace

_BUNDLE = Path(__file__).parents[1] / "bundle"
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<style>{styles}</style>
</head>
<body>
<main class="wb-page">
{body}
</main>
<script type="module">{script}</script>
</body>
</html>
"""


def handout_html(workspace: Workspace) -> str:
    document = workspace.document
    return page_html(first_heading(document.text) or document.name, screen_html(workspace))


def text_html(workspace: Workspace) -> str:
    task = workspace.task and f"<p><b>Exercise.</b> {as_sentence(workspace.task)} <i>This page cannot mark it.</i></p>"
    return f'<div class="wb-prose">{prose_html(workspace.document.text)}{task}</div>'


def screen_html(workspace: Workspace) -> str:
    """The workbench's text, and the recording that the page's script turns into its screen."""
    # With no "<" in it, no name can end the element.
    recording = json.dumps(record(workspace), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return (
        f"{text_html(workspace)}\n"
        f'<div class="wb-handout"><script type="application/json">{recording}</script>'
        "<noscript>Turn on JavaScript to see the workbench.</noscript></div>"
    )


def page_html(title: str, body: str, styles: str = "") -> str:
    script, own_styles = ((_BUNDLE / f"handout.min.{end}").read_text(encoding="utf-8") for end in ("js", "css"))
    script = script if 'class="wb-handout"' in body else ""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # The browser is told to fetch nothing, and to run this script alone.
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return _PAGE.format(policy=policy, title=html.escape(title), styles=own_styles + styles, body=body, script=script)
