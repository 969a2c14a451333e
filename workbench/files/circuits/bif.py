"""The Bayesian Interchange Format, `.bif`."""

import functools
import itertools
import re
from typing import Any

import lark
import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.errors import StructureError, listing, shorten
from workbench.engine.graph.vtree import Vtree
from workbench.engine.graph.weighted import Network
from workbench.files.circuits.bayes_net import checked_rows, compiled, table_shape, tables_of
from workbench.files.circuits.node_lines import CUT_SHORT
from workbench.files.circuits.writing import Written, extras
from workbench.files.source import MAX_LINE, Source

_WORD = r'"[^"\n]*"|(?!\/[\/*])[^\s,;|(){}\[\]"]+'
# A table's numbers are taken many to a token, which is several times as quick.
_GRAMMAR = r"""
start: (network | variable | probability)*
network: "network" WORD* "{" _PROPERTY* "}"
variable: "variable" WORD "{" _PROPERTY* "type" "discrete" "[" WORD "]" "{" words "}" ";" _PROPERTY* "}"
probability: "probability" "(" words ")" "{" (_PROPERTY | table | default | row)* "}"
table: "table" words ";"
default: "default" words ";"
row: "(" words ")" words ";"
words: (RUN | "," | "|")+
_PROPERTY.2: /property\b("[^"]*"|[^";])*;/
WORD: /ONE_WORD/
RUN: /(?:ONE_WORD)(?:[ ,]+(?:ONE_WORD)){0,200}/
%ignore /\s+|\/\/[^\n]*|\/\*[\s\S]*?\*\//
""".replace("ONE_WORD", _WORD)


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def _words(tree: Any) -> list[str]:
    return [word.strip('"') for run in tree.children for word in re.findall(_WORD, run)]


def read(source: Source, vtree: Vtree | None) -> Circuit:
    text = source.text().replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > MAX_LINE:
        raise source.too_large(f"{MAX_LINE:,} characters for a network")
    try:
        blocks: list[Any] = _parser().parse(text).children
    except lark.UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        found = shorten(text[error.pos_in_stream :].partition("\n")[0], 30)
        problem = f"it ends in the middle of a block. {CUT_SHORT}" if ended else f"BIF cannot have {found!r} here."
        raise source.error(problem, error.line) from None
    variables: dict[str, Variable] = {}
    for block in (block for block in blocks if block.data == "variable"):
        name, size, values = block.children[0].strip('"'), block.children[1], _words(block.children[2])
        if name in variables or size != str(len(values)):
            problem = "is declared twice" if name in variables else f"declares {size} values and lists {len(values)}"
            raise source.error(f"{shorten(name)!r} {problem}. Correct it.", block.meta.line)
        with source.blamed(block.meta.line):
            whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", value) for value in values)
            variables[name] = Variable(name, map(int, values) if whole else values)
    parents, tables = {}, {}
    for block in (block for block in blocks if block.data == "probability"):
        names = _words(block.children[0])
        if unknown := [name for name in names or [""] if name not in variables]:
            raise source.error(f"no variable {shorten(unknown[0])!r} is declared. Declare it.", block.meta.line)
        if names[0] in tables:
            raise source.error(f"{names[0]!r} has a table already. Keep one.", block.meta.line)
        parents[names[0]] = tuple(names[1:])
        tables[names[0]] = _table(source, block, [variables[name] for name in (*names[1:], names[0])])
    if lacking := [name for name in variables or ["any variable"] if name not in tables]:
        raise source.error(f"there is no table for {listing(lacking)}. {CUT_SHORT}", text.rstrip().count("\n") + 1)
    return compiled(list(variables.values()), Network(parents, tables), vtree)


def _table(source: Source, block: Any, family: list[Variable]) -> Floats:
    sizes, name = table_shape(source, block.meta.line, family), family[-1].name
    table = np.full(sizes, np.nan)
    for entry in sorted(block.children[1:], key=lambda entry: entry.data != "default"):
        line, wanted = entry.meta.line, table.size if entry.data == "table" else sizes[-1]
        try:
            numbers = np.array(_words(entry.children[-1]), float).reshape(wanted)
        except ValueError:
            raise source.error(f"expected {wanted} probabilities for {name!r}. Correct the line.", line) from None
        if entry.data == "table":
            # The child changes slowest.
            numbers = np.moveaxis(numbers.reshape(sizes[-1], *sizes[:-1]), 0, -1)
        state = _words(entry.children[0]) if entry.data == "row" else None
        if state is not None and len(state) != len(family) - 1:
            raise source.error(f"expected a value for each parent of {name!r}. Correct the line.", line)
        with source.blamed(line):
            table[tuple(map(Variable.code, family, state or ()))] = checked_rows(source, line, name, numbers)
    if np.isnan(table).any():
        raise source.error(f"the table of {name!r} lacks a row for some values of its parents.", block.meta.line)
    return table


def _word(text: object) -> str:
    word = str(text)
    if re.search(r'["\x00-\x1f]', word):
        raise StructureError(f"BIF cannot hold the quotation mark or line break in {word!r}. Save as .json.")
    return word if re.fullmatch(r"[\w.+<>=-]+", word) else f'"{word}"'


def write(circuit: Circuit) -> Written:
    (families, losses), domains = tables_of(circuit), circuit.vocabulary.domains
    lines = ["network unknown {", "}"]
    for name, values in domains.items():
        listed = ", ".join(map(_word, values))
        lines += [f"variable {_word(name)} {{", f"  type discrete [ {len(values)} ] {{ {listed} }};", "}"]
    for name, (parents, table) in families.items():
        given = f" | {', '.join(map(_word, parents))}" if parents else ""
        lines.append(f"probability ( {_word(name)}{given} ) {{")
        states = itertools.product(*(domains[parent] for parent in parents))
        for state, row in zip(states, table.reshape(-1, table.shape[-1]).tolist(), strict=True):
            start = f"({', '.join(map(_word, state))})" if parents else "table"
            lines.append(f"  {start} {', '.join(map(repr, row))};")
        lines.append("}")
    return Written(lines, losses + extras(circuit, network=False))
