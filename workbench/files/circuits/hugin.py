"""Hugin's `.net` format, for discrete chance nodes."""

import functools
import re
from typing import Any

import lark

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import shorten
from workbench.engine.graph.vtree import Vtree
from workbench.files.circuits.bayes_net import Declarations, network_text, parsed, places, rows_of, tables_of
from workbench.files.circuits.labels import Labels
from workbench.files.circuits.writing import Written, extras
from workbench.files.source import Source

_TEXT = r'"(?:[^"\\]|\\.)*"'
# A field's value is one token, since its brackets say nothing that the variables' sizes do not.
_GRAMMAR = r"""
start: (node | potential)*
node: words "{" fields "}"
potential: "potential" "(" words ["|" [words]] ")" "{" fields "}"
words: WORD+
fields: (WORD VALUE)*
VALUE: /=(?:TEXT|%[^\n]*\n|[^;"%{}])*;/s
WORD: /[^\s(){}|=;"%]+/
%ignore /\s+|%[^\n]*/
""".replace("TEXT", _TEXT)
# What both pgmpy and pyAgrum read.
_NAME = r"(?!(?:net|node|data|potential|discrete|continuous|decision|utility|class)$)[A-Za-z_][A-Za-z0-9_]*"
_VALUE = r"(?!.*data=)[A-Za-z0-9_.+<>=-]+"


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", propagate_positions=True, maybe_placeholders=False)


def _items(value: str) -> list[str]:
    found = re.findall(rf'(?s)%[^\n]*|({_TEXT}|[^\s(),"%]+)', value[1:-1])
    return [re.sub(r'\\(["\\])', r"\1", item[1:-1]) if item[0] == '"' else item for item in found if item]


def _field(block: Any, name: str) -> list[str]:
    tokens = block.children[-1].children
    return _items(dict(zip(tokens[::2], tokens[1::2], strict=True)).get(name, ""))


def read(source: Source, vtree: Vtree | None) -> Circuit:
    text = network_text(source)
    network = Declarations(source, text)
    if outer := re.match(r"(?:\s|%[^\n]*+)*+class\s+(\w+)", text):
        raise network.not_chance(outer[1], "class", outer[0].count("\n") + 1)
    blocks = parsed(source, text, _parser(), "a Hugin file")
    for block in (block for block in blocks if block.data == "node"):
        *kind, name = map(str, block.children[0].children)
        if kind in (["node"], ["discrete", "node"]):
            states = _field(block, "states")
            # Numbered states may have empty labels.
            values = states if any(states) else _field(block, "state_values") or list(map(str, range(len(states))))
            if len(values) != len(states):
                raise source.error(f"{shorten(name)!r} needs a label for each state. Add them.", block.meta.line)
            network.declare(name, values, block.meta.line)
        elif kind or name != "net":
            raise network.not_chance(name, " ".join(kind).removesuffix(" node"), block.meta.line)
    for block in (block for block in blocks if block.data == "potential"):
        names = [str(word) for words in block.children[:-1] for word in words.children]
        if len(block.children[0].children) > 1:
            raise source.error("a table is for one variable. Put | before its parents.", block.meta.line)
        if _field(block, "model_data") and not _field(block, "data"):
            raise network.not_chance(names[0], "expression", block.meta.line)
        network.add_numbers(names, _field(block, "data"), block.meta.line)
    return network.circuit(vtree, text.rstrip().count("\n") + 1)


def write(circuit: Circuit) -> Written:
    (families, losses), labels = tables_of(circuit), Labels(circuit, _NAME, _VALUE)
    lines, at = [*(f"% {comment}" for comment in labels.comments()), "net", "{", "}"], places(families)
    # Hugin measures upwards.
    height = max(row for _, row in at.values())
    for name, values in labels.values.items():
        states, (column, row) = " ".join(f'"{value}"' for value in values), at[name]
        position = f"  position = ({150 * column} {100 * (height - row)});"
        lines += [f"node {labels.names[name]}", "{", f"  states = ({states});", position, "}"]
    for name, (parents, table) in families.items():
        family = [labels.names[name], *["|"] * bool(parents), *(labels.names[parent] for parent in parents)]
        rows = [f"({row})" for row in rows_of(table)]
        for size in reversed(table.shape[:-1]):
            rows = ["(" + "\n    ".join(rows[start : start + size]) + ")" for start in range(0, len(rows), size)]
        # pgmpy takes any `node` before a space for a declaration.
        heading = " ".join(family).replace("node ", "node\n")
        lines += [f"potential ({heading})", "{", f"  data = {rows[0]};", "}"]
    return Written(lines, losses + labels.losses() + extras(circuit, network=False))
