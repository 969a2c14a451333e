"""The Bayesian Interchange Format, `.bif`."""

import functools
import itertools
import re
from typing import Any

import lark
import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.errors import shorten
from workbench.engine.graph.vtree import Vtree
from workbench.files.circuits.bayes_net import (
    Declarations,
    checked_rows,
    network_text,
    parsed,
    rows_of,
    table_shape,
    tables_of,
)
from workbench.files.circuits.labels import Labels
from workbench.files.circuits.writing import Written, extras
from workbench.files.source import Source

_WORD = r'"[^"\n]*"|[^\s,;|(){}\[\]"]+'
# What lies between commas. The comma of an interval such as (0,3.5] does not count.
_PHRASE = r'(?:"[^"\n]*"|[(\[][^()\[\]]*+[)\]]|[^,])++'
# Quoted text and properties are matched only to pass over them.
_KEPT = r'(?s)"[^"\n]*"|\bproperty\s++(?![{|)])(?:"[^"]*"|[^";])*+'
_COMMENT = _KEPT + r'|(?<![^\s,;|(){}\[\]"])(//[^\n]*|/\*.*?(?:\*/|\Z))'
# A table's numbers are taken many to a token, which is several times as quick.
_GRAMMAR = r"""
start: (network | variable | probability)*
network: "network" WORD* "{" _PROPERTY* "}"
variable: "variable" NAME "{" _PROPERTY* "type" "discrete" "[" WORD "]" VALUES ";" _PROPERTY* "}"
probability: "probability" GROUP "{" (_PROPERTY | table | default | row)* "}"
table: "table" words ";"
default: "default" words ";"
row: GROUP words ";"
words: (RUN | "," | "|")+
_PROPERTY.2: /property\b("[^"]*"|[^";])*;/
NAME: /"[^"\n]*"|[^\s{}";][^\n{}";]*/
VALUES: /\{(?:"[^"\n]*"|[^{}"])*\}/
GROUP: /\((?:"[^"\n]*"|[^;{}"])*\)/
WORD: /ONE_WORD/
RUN: /(?:ONE_WORD)(?:[ ,]+(?:ONE_WORD)){0,200}/
%ignore /\s+/
""".replace("ONE_WORD", _WORD)
# What both pgmpy and pyAgrum read. Neither reads quotation marks.
_KEYWORD = "network|variable|probability|property|type|discrete|table|default"
_PLAIN = rf"(?!(?:{_KEYWORD})$)(?:[0-9]*[A-DF-Za-df-z_]|[Ee])[A-Za-z0-9_.-]*"
_NAME = rf"(?!.*(?:table|default)[0-9eE.-]){_PLAIN}"
_VALUE = rf"{_PLAIN}|-?[0-9]+"


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def _words(text: str) -> list[str]:
    return [word.strip('"') for word in re.findall(_WORD, text)]


def _phrases(text: str) -> list[str]:
    return [phrase.strip().strip('"') for phrase in re.findall(_PHRASE, text) if phrase.strip()]


def _listed(text: str, count: int) -> list[str]:
    """Some programs separate values with spaces, and others leave spaces within them. The count tells which."""
    phrases = _phrases(text)
    return phrases if len(phrases) == count or re.search(r"[()\[\]]", re.sub('"[^"]*"', "", text)) else _words(text)


def read(source: Source, vtree: Vtree | None) -> Circuit:
    text = network_text(source)
    network = Declarations(source, text)
    bare = re.sub(_COMMENT, lambda found: " " + "\n" * found[1].count("\n") if found[1] else found[0], text)
    blocks = parsed(source, bare, _parser(), "BIF")
    for block in (block for block in blocks if block.data == "variable"):
        name, size = block.children[0].strip().strip('"'), block.children[1]
        values = _listed(block.children[2][1:-1], int(size) if re.fullmatch("[0-9]{1,9}", size) else 0)
        if size != str(len(values)):
            problem = f"{shorten(name)!r} declares {shorten(size)} values and lists {len(values)}. Correct it."
            raise source.error(problem, block.meta.line)
        network.declare(name, values, block.meta.line)
    for block in (block for block in blocks if block.data == "probability"):
        heading = block.children[0][1:-1]
        names = _phrases(heading.replace("|", ",", 1))
        declared = all(name in network.variables for name in names)
        family = network.family(names if declared else _words(heading), block.meta.line)
        network.add_table(family, _table(network, block, family))
    return network.circuit(vtree, text.rstrip().count("\n") + 1)


def _table(network: Declarations, block: Any, family: list[Variable]) -> Floats:
    source = network.source
    sizes, name = table_shape(source, block.meta.line, family), family[-1].name
    table = np.full(sizes, np.nan)
    for entry in sorted(block.children[1:], key=lambda entry: entry.data != "default"):
        line, wanted = entry.meta.line, table.size if entry.data == "table" else sizes[-1]
        try:
            numbers = np.array(_words(" ".join(entry.children[-1].children)), float).reshape(wanted)
        except ValueError:
            raise source.error(f"expected {wanted} probabilities for {name!r}. Correct the line.", line) from None
        if entry.data == "table":
            # The child changes slowest.
            numbers = np.moveaxis(numbers.reshape(sizes[-1], *sizes[:-1]), 0, -1)
        state = _listed(entry.children[0][1:-1], len(family) - 1) if entry.data == "row" else None
        if state is not None and len(state) != len(family) - 1:
            raise source.error(f"expected a value for each parent of {name!r}. Correct the line.", line)
        with source.blamed(line):
            codes = tuple(map(Variable.code, family, map(network.key.original, state or ())))
        table[codes] = checked_rows(source, line, name, numbers)
    if np.isnan(table).any():
        raise source.error(f"the table of {name!r} lacks a row for some values of its parents.", block.meta.line)
    return table


def write(circuit: Circuit) -> Written:
    (families, losses), labels = tables_of(circuit), Labels(circuit, _NAME, _VALUE, fold_case=True)
    lines = ["network unknown {", *(f"// {comment}" for comment in labels.comments()), "}"]
    for name, values in labels.values.items():
        listed = ", ".join(values)
        lines += [f"variable {labels.names[name]} {{", f"  type discrete [ {len(values)} ] {{ {listed} }};", "}"]
    for name, (parents, table) in families.items():
        given = f" | {', '.join(labels.names[parent] for parent in parents)}" if parents else ""
        lines.append(f"probability ( {labels.names[name]}{given} ) {{")
        states = itertools.product(*(labels.values[parent] for parent in parents))
        for state, row in zip(states, rows_of(table, ", "), strict=True):
            start = f"({', '.join(state)})" if parents else "table"
            lines.append(f"  {start} {row};")
        lines.append("}")
    return Written(lines, losses + labels.losses() + extras(circuit, network=False))
