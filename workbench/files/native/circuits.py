"""Circuits and drafts as JSON. Both are a list of nodes, with children before their parents."""

import math
from typing import Any

import numpy as np

from workbench.drafts.draft import Draft, Node, is_whole
from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit, Numeric, Variable, variables
from workbench.engine.errors import WorkbenchError, listing
from workbench.engine.graph.network import Network, checked_network
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.vtree import Vtree
from workbench.engine.tables.pieces import KINDS, Piece
from workbench.engine.tables.values import Ordered
from workbench.files.native.fields import NUMBER, Fields, spelt, value_of, values_in


def _numbers_of(kind: str) -> tuple[str, ...]:
    return ("low", "high") if kind in ("interval", "point") else ("centre", "scale", "low", "high")


def _variable_json(variable: Variable) -> dict[str, Any]:
    """JSON has no infinity, so a piece leaves out an end that is open."""
    if variable.pieces is None:
        ordered = {"ordered": True} if isinstance(variable.values, Ordered) else {}
        return {"name": variable.name, "values": list(map(spelt, variable.values))} | ordered
    pieces = [
        {"kind": piece.kind} | {key: at for key in _numbers_of(piece.kind) if math.isfinite(at := getattr(piece, key))}
        for piece in variable.pieces
    ]
    return {"name": variable.name, "whole": is_whole(variable), "pieces": pieces}


def _variable(fields: Fields) -> Variable:
    name = fields.get("name", str)
    if "pieces" not in fields:
        values = values_in(fields, "values")
        return Variable(name, Ordered(values) if fields.get("ordered", bool, False) else values)
    whole = fields.get("whole", bool, False)
    return Numeric.of(name, [_piece(part, whole) for part in fields.parts("pieces")], whole)


def _piece(fields: Fields, whole: bool) -> Piece:
    kind = fields.get("kind", str)
    known = _numbers_of(kind)
    if kind not in KINDS:
        raise fields.error(f"needs one of the kinds {listing(KINDS)}")
    if stray := fields.content.keys() - {"kind", *known}:
        raise fields.error(f"has {listing(sorted(stray))}, but its fields are {listing(known)}")
    numbers = {key: fields.get(key, NUMBER) for key in known if key in fields or key not in ("low", "high")}
    try:
        return Piece(kind, whole=whole, **numbers)
    except WorkbenchError as error:
        raise fields.error(f"is damaged. {str(error).removesuffix('.')}") from None


def draft_json(draft: Draft, order: list[int] | None = None) -> dict[str, Any]:
    entries = []
    for key in order or draft.under(*draft.nodes):
        node = draft.nodes[key]
        entry: dict[str, Any] = {"id": key, node.kind: node.literal[0] if node.literal else node.children}
        if node.literal:
            variable, value = draft.variable(node.literal[0]), node.literal[1]
            entry |= {"piece": variable.code(value)} if variable.pieces else {"value": spelt(value)}
        entry |= {"weights": node.weights} if node.kind == "sum" else {}
        entries.append(entry | ({"name": node.name} if node.name else {}))
    content: dict[str, Any] = {
        "variables": list(map(_variable_json, draft.variables)),
        "vtree": str(draft.vtree) if draft.vtree else None,
        "nodes": entries,
    }
    if network := draft.network:
        label, tables = ("table", network.tables) if network.tables else ("earlier_table", network.earlier or {})
        content["network"] = [
            {"variable": name, "parents": parents} | ({label: tables[name].ravel().tolist()} if name in tables else {})
            for name, parents in network.parents.items()
        ]
        content |= {} if network.causal else {"causal": False}
    return content


def circuit_json(circuit: Circuit) -> dict[str, Any]:
    return draft_json(Draft.of(circuit), list(range(circuit.num_nodes)))


def _nodes(fields: Fields, vocabulary: Vocabulary) -> dict[int, Node]:
    nodes: dict[int, Node] = {}
    for entry in fields.parts("nodes"):
        key, name = entry.get("id", int), entry.get("name", str, "")
        if key in nodes or key < 0:
            raise entry.error("needs an id of its own, 0 or more")
        if "indicator" in entry:
            variable = vocabulary.variables[vocabulary.position(entry.get("indicator", str))]
            if variable.pieces is None:
                code = variable.code(value_of(entry.content.get("value"), f"{entry.where}.value"))
            elif (code := entry.get("piece", int)) not in range(len(variable.pieces)):
                raise entry.error(f"needs the number of one of the {len(variable.pieces)} pieces of {variable.name!r}")
            nodes[key] = Node("indicator", literal=(variable.name, variable.values[code]), name=name)
            continue
        kind = "sum" if "sum" in entry else "product"
        children, weights = entry.each(kind, int), entry.each("weights", NUMBER) if kind == "sum" else []
        if not all(child in nodes for child in children):
            raise entry.error("has a child that no earlier node defines")
        if kind == "sum" and (len(weights) != len(children) or not all(0 <= weight < 1e300 for weight in weights)):
            raise entry.error("needs a weight, 0 or more, for each child")
        nodes[key] = Node(kind, tuple(children), tuple(map(float, weights)), name=name)
    return nodes


def read_draft(fields: Fields) -> Draft:
    declared = variables(map(_variable, fields.parts("variables")))
    vtree = Vtree(fields.get("vtree", str)) if "vtree" in fields else None
    vocabulary = Vocabulary(declared)
    network = checked_network(_network(fields, vocabulary), vocabulary) if "network" in fields else None
    return Draft(declared, _nodes(fields, vocabulary), vtree, network)


def read_circuit(fields: Fields) -> Circuit:
    draft = read_draft(fields)
    if len(draft.tops) != 1 or not all(node.children or node.literal for node in draft.nodes.values()):
        raise fields.error("needs one root, and a child under every sum and product")
    if empty := [variable for variable in draft.variables if not variable.values]:
        raise fields.error(f"needs one or more pieces for {listing(empty)}")
    structure, weights, names = draft.flattened(list(draft.nodes), draft.vocabulary)
    return Circuit(draft.variables, structure, weights, vtree=draft.vtree, names=names, network=draft.network)


def _network(fields: Fields, vocabulary: Vocabulary) -> Network:
    parents: dict[str, tuple[str, ...]] = {}
    tables: dict[str, Floats] = {}
    earlier: dict[str, Floats] = {}
    for family in fields.parts("network"):
        name = family.get("variable", str)
        parents[name] = tuple(family.each("parents", str))
        sizes = [vocabulary.sizes[vocabulary.position(member)] for member in (*parents[name], name)]
        key, found = ("table", tables) if "table" in family else ("earlier_table", earlier)
        if key in family:
            numbers = family.each(key, NUMBER)
            if len(numbers) != math.prod(sizes) or len(sizes) > 32 or not all(0 <= number <= 1 for number in numbers):
                raise family.error("needs a probability for each state of the variable and its parents")
            found[name] = np.reshape(np.array(numbers, float), sizes)
    if tables and len(tables) < len(parents):
        raise fields.error("has tables for only some of its network")
    return Network(parents, tables or None, earlier or None, fields.get("causal", bool, True))
