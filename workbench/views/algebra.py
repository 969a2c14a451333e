"""Equations and verdicts as HTML. Unlike MathML, it wraps a long polynomial, and it needs no font or script."""

import html
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from workbench.views.dot import printable
from workbench.views.labels import counted

if TYPE_CHECKING:
    from workbench.engine.definability.equations import Equations
    from workbench.engine.explaining.explained import Definability

MAX_LINES, MAX_TERMS, MAX_STEPS = 16, 120, 40
_LINE = "margin: 0 0 0.4em; padding-left: 1.5em; text-indent: -1.5em; font: 1.2em/1.4 'STIX Two Text', Times, serif"
_WEIGHT = re.compile(r"([wθ])(\d+)")


def as_text(words: str) -> str:
    """A notebook's MathJax would take `$` and `\\` as delimiters, but does not match them across elements."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(printable(words)))


def _reading_order(expression: Any) -> list[tuple[int, str]]:
    """Puts w2 before w10."""
    found = ((_WEIGHT.fullmatch(symbol.name), symbol.name) for symbol in expression.free_symbols)
    return sorted((int(weight[2]), "") if weight else (2**63, name) for weight, name in found)


def _symbol(name: str) -> str:
    if weight := _WEIGHT.fullmatch(name):
        return f'<span data-symbol="{name}"><i>{weight[1]}</i><sub>{weight[2]}</sub></span>'
    return f"<i>{name[0]}</i>{as_text(name[1:])}" if name.startswith(("P(", "E[")) else as_text(name)


def _factor(expression: Any) -> str:
    if expression.is_Symbol:
        return _symbol(expression.name)
    if expression.is_Pow:
        return f"{_factor(expression.base)}<sup>{expression.exp}</sup>"
    return f"({_sum(expression)})"


def _number(value: Any) -> str:
    """A decimal where that is exact, as the user probably typed one."""
    if not value.is_Rational:
        return f"{float(value):.6g}"
    return f"{float(value):.12g}" if 10**12 % value.q == 0 and value.q > 1 else str(value)


def _term(term: Any) -> tuple[str, str]:
    """Its sign, and the rest."""
    coefficient, factors = term.as_coeff_mul(rational=False)
    ordered = sorted(factors, key=lambda factor: (bool(factor.is_Add), _reading_order(factor)))
    number = [] if abs(coefficient) == 1 and factors else [_number(abs(coefficient))]
    return "−" if coefficient < 0 else "+", "\N{THIN SPACE}".join([*number, *map(_factor, ordered)])


def _sum(expression: Any) -> str:
    terms = sorted(expression.args, key=_reading_order) if expression.is_Add else [expression]
    (sign, first), *others = map(_term, terms[:MAX_TERMS])
    rest = [f" {between}&nbsp;{term}" for between, term in others]
    if len(terms) > MAX_TERMS:
        rest.append(f" + … <small>({counted(len(terms) - MAX_TERMS, 'more term')})</small>")
    return "".join([sign.strip("+"), first, *rest])


def _line(expression: Any) -> str:
    if not expression.is_Relational:
        return _sum(expression)
    return f"{_sum(expression.lhs)} {'=' if expression.rel_op == '==' else '≤'}&nbsp;{_sum(expression.rhs)}"


def typeset(lines: Sequence[Any]) -> str:
    """SymPy polynomials, or relations between them, one to a line. Each weight carries `data-symbol`."""
    shown = [_line(line) for line in lines[:MAX_LINES]]
    if len(lines) > MAX_LINES:
        shown.append(f"<small>… and {len(lines) - MAX_LINES:,} more</small>")
    return "".join(f'<div style="{_LINE}">{line}</div>' for line in shown)


def equations_html(system: "Equations") -> str:
    heading = f"<p><b>{as_text(system.text)}</b>: {as_text(system.summary())}</p>"
    return heading + typeset(system.products or system.probabilities)


def as_sentence(words: str) -> str:
    """What stands between backticks is set as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", as_text(words))


def verdict_html(found: "Definability") -> str:
    items = "".join(f"<li><code>{as_text(text)}</code></li>" for text in found.conflict)
    conflict = f"<p>In conflict:</p><ul>{items}</ul>" if len(found.conflict) > 1 else ""
    witness = "<p><code>.witness</code> is a circuit with such weights.</p>" if found.witness else ""
    remarks = "".join(f"<p><b>{heading}</b>: {as_sentence(text)}</p>" for heading, text in found.remarks())
    reason = as_sentence(found.reason)
    return f"<p><b>{found.verdict}</b>: {reason}</p>{conflict}{witness}{remarks}{_folded(found.steps)}"


def _folded(steps: Sequence[str]) -> str:
    """Each step is behind a fold in the one before it."""
    shown = ""
    for number, step in reversed(list(enumerate(steps[:MAX_STEPS], 1))):
        words, *formula = map(as_sentence, step.split("\n"))
        rest = shown or f"<p><code>.steps</code> has all {len(steps):,}.</p>" * (len(steps) > MAX_STEPS)
        heading = "The proof, step by step" if number == 1 else "Next step"
        body = f'<p>{number}. {words}</p><div style="{_LINE}">{" ".join(formula)}</div>'
        shown = f'<details><summary style="cursor: pointer">{heading}</summary>{body}{rest}</details>'
    return shown
