"""The two XML formats for networks: GeNIe's `.xdsl` and `.xmlbif`."""

import re
from xml.etree.ElementTree import Element, ParseError
from xml.sax.saxutils import escape

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import shorten, warn
from workbench.engine.graph.vtree import Vtree
from workbench.files.circuits.bayes_net import Declarations, network_text, places, rows_of, tables_of
from workbench.files.circuits.labels import Labels
from workbench.files.circuits.node_lines import CUT_SHORT
from workbench.files.circuits.writing import Written, extras
from workbench.files.source import Source

_APP = "circuit-workbench"
_IDENTIFIER = r"[A-Za-z][A-Za-z0-9_]*"
# XML holds any text but control characters, and readers tidy its spaces.
_TEXT = r"{0}+(?: {0}+)*".format(r"[^\s\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def _opened(source: Source, tag: str) -> tuple[Element, Declarations]:
    declared = re.match(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""", source.content(200))
    text = network_text(Source(source.path, source.encoding or declared[1].decode()) if declared else source)
    try:
        root = fromstring(text)
    except DefusedXmlException:
        raise source.error("it declares XML entities, which are not expanded. Write their text out.") from None
    except ParseError as error:
        problem = f"it is not well-formed XML ({str(error).partition(':')[0]}). {CUT_SHORT}"
        raise source.error(problem, error.position[0]) from None
    if root.tag != tag:
        raise source.error(f"it starts with <{shorten(root.tag)}>, not <{tag}>. Check the file's extension.")
    return root, Declarations(source, text)


def _texts(element: Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in element.findall(tag)]


def _heading(labels: Labels) -> list[str]:
    return ['<?xml version="1.0" encoding="UTF-8"?>', *(f"<!-- {comment} -->" for comment in labels.comments())]


def read_xdsl(source: Source, vtree: Vtree | None) -> Circuit:
    root, network = _opened(source, "smile")
    # The nodes have to come parents first, so our files keep the variables' own order in the drawing.
    drawn = root.findall(f"extensions/genie[@app='{_APP}']/node")
    order = {node.get("id"): place for place, node in enumerate(drawn)}
    nodes = sorted(root.findall("nodes/*"), key=lambda node: order.get(node.get("id"), len(order)))
    if temporal := root.findall("dynamic/*"):
        raise network.not_chance(temporal[0].get("id", ""), "dynamic")
    for node in nodes:
        if node.tag != "cpt":
            raise network.not_chance(node.get("id", ""), node.tag)
        network.declare(node.get("id", ""), [state.get("id", "") for state in node.findall("state")])
    by_pyagrum = any(drawing.get("app", "").startswith("aGrUM") for drawing in root.findall("extensions/genie"))
    for node in nodes:
        names = [node.get("id", ""), *node.findtext("parents", "").split()]
        network.add_numbers(names, node.findtext("probabilities", "").split(), by_pyagrum=by_pyagrum)
    if by_pyagrum and any(len(node.findtext("parents", "").split()) > 1 for node in nodes):
        warn(
            source.located(
                "pyAgrum wrote it, so its tables were read with the parents in pyAgrum 3's order, not GeNIe's."
            )
        )
    return network.circuit(vtree)


def write_xdsl(circuit: Circuit) -> Written:
    (families, losses), labels = tables_of(circuit), Labels(circuit, _IDENTIFIER, r"[A-Za-z0-9_]+")
    lines, at = [*_heading(labels), '<smile version="1.0" id="unknown">', "  <nodes>"], places(families)
    for name in at:
        parents, table = families[name]
        lines.append(f'    <cpt id="{labels.names[name]}">')
        lines += [f'      <state id="{value}" />' for value in labels.values[name]]
        if parents:
            lines.append(f"      <parents>{' '.join(labels.names[parent] for parent in parents)}</parents>")
        lines += [f"      <probabilities>{' '.join(rows_of(table))}</probabilities>", "    </cpt>"]
    lines += ["  </nodes>", "  <extensions>", f'    <genie version="1.0" app="{_APP}" name="unknown">']
    for name, word in labels.names.items():
        left, top = 20 + 150 * at[name][0], 20 + 100 * at[name][1]
        lines += [
            f'      <node id="{word}">',
            f"        <name>{word}</name>",
            '        <interior color="ffffff" /><outline color="000000" />',
            '        <font color="000000" name="Arial" size="8" />',
            f"        <position>{left} {top} {left + 100} {top + 50}</position>",
            "      </node>",
        ]
    lines += ["    </genie>", "  </extensions>", "</smile>"]
    return Written(lines, losses + labels.losses() + extras(circuit, network=False))


def read_xmlbif(source: Source, vtree: Vtree | None) -> Circuit:
    root, network = _opened(source, "BIF")
    for node in root.findall("NETWORK/VARIABLE"):
        name, kind = node.findtext("NAME", "").strip(), node.get("TYPE", "nature")
        if kind.lower() not in ("nature", "chance", "discrete"):
            raise network.not_chance(name, kind)
        network.declare(name, _texts(node, "OUTCOME"))
    for table in root.findall("NETWORK/DEFINITION") + root.findall("NETWORK/PROBABILITY"):
        names = [table.findtext("FOR", "").strip(), *_texts(table, "GIVEN")]
        network.add_numbers(names, table.findtext("TABLE", "").split())
    return network.circuit(vtree)


def write_xmlbif(circuit: Circuit) -> Written:
    (families, losses), labels = tables_of(circuit), Labels(circuit, _TEXT, _TEXT)
    names = {name: escape(word) for name, word in labels.names.items()}
    lines = [*_heading(labels), '<BIF VERSION="0.3">', "<NETWORK>", "<NAME>unknown</NAME>"]
    for name, values in labels.values.items():
        outcomes = (f"  <OUTCOME>{escape(value)}</OUTCOME>" for value in values)
        lines += ['<VARIABLE TYPE="nature">', f"  <NAME>{names[name]}</NAME>", *outcomes, "</VARIABLE>"]
    for name, (parents, table) in families.items():
        lines += ["<DEFINITION>", f"  <FOR>{names[name]}</FOR>", *(f"  <GIVEN>{names[p]}</GIVEN>" for p in parents)]
        lines += [f"  <TABLE>{' '.join(rows_of(table))}</TABLE>", "</DEFINITION>"]
    return Written([*lines, "</NETWORK>", "</BIF>"], losses + labels.losses() + extras(circuit, network=False))
