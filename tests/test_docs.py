"""Every Python example in the README and the docs runs as written, and gives the values shown beside it."""

import ast
import re
import runpy
from fractions import Fraction
from pathlib import Path

import pytest

import workbench as wb

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
NUMBER = r"-?\d+(?:[./]\d+)?"
# A line that ends in a comment of nothing but numbers and truth values, or one that starts as a Python literal.
SHOWN = re.compile(rf"(?P<code>[^ ].*?)  # (?P<value>(?:(?:{NUMBER}|True|False)(?:, |$))+|[\[({{'].*)")


def file_name(path):
    return path.name


def agrees(value, shown):
    """Whether a value is what a comment shows. A decimal must be right to the places that it has."""
    if shown[0] in "[({'" or shown in ("True", "False"):
        return repr(value) == shown or str(value) == shown
    if ", " in shown:
        return all(agrees(*pair) for pair in zip(value, shown.split(", "), strict=True))
    places = len(shown.partition(".")[2])
    return abs(value - Fraction(shown)) <= (0.5 * 10**-places if places else 1e-9)


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=file_name)
def test_examples_run_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    blocks = list(PYTHON_BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "a block is indented or not closed, so it would not run"
    for block in blocks:
        # Padding makes a traceback give the line on the page.
        source = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        for statement in ast.parse(source, page).body:
            shown = SHOWN.fullmatch(source.splitlines()[statement.lineno - 1])
            if shown and isinstance(statement, ast.Expr):
                value = eval(compile(ast.Expression(statement.value), page, "eval"), namespace)
                assert agrees(value, shown["value"]), f"{shown['code']} gives {value!r}"
            else:
                exec(compile(ast.Module([statement], []), page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=file_name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    targets += re.findall(r'<img src="([^"]+)"', prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=file_name)
def test_links_to_sections_find_their_headings(page):
    for target, section in re.findall(r"\]\((?!\w+:)([^)#]*)#([^)]+)\)", prose_of(page)):
        headings = re.findall(r"^#+ (.*)", prose_of(page.parent / (target or page.name)), flags=re.MULTILINE)
        assert section in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], target


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_api_page_lists_every_public_name():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "api.md").read_text(encoding="utf-8")))
    assert set(wb.__all__) <= listed
    assert all(getattr(wb, name).__doc__ for name in wb.__all__)


def test_the_reference_is_what_the_docstrings_say():
    script = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert written == script["reference"](), "run ./run python scripts/write_reference.py"
    assert set(wb.__all__) <= set(re.findall(r"^### (\w+)", written, flags=re.MULTILINE))
