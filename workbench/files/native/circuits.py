"""Circuits and drafts as JSON. Both are a list of nodes, with children before their parents."""

import math
from typing import Any

import numpy as np

from workbench.drafts.draft import Draft, Node
from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit, Variable, variables
from workbench.engine.graph.network import Network, checked_network
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.vtree import Vtree
from workbench.files.native.fields import NUMBER, Fields, spelt, value_of, values_in


def draft_json(draft: Draft, order: list[int] | None = None) -> dict[str, Any]:
    entries = []
    for key in order or draft.under(*draft.nodes):
        node = draft.nodes[key]
        entry: dict[str, Any] = {"id": key, node.kind: node.literal[0] if node.literal else node.children}
        entry |= {"value": spelt(node.literal[1])} if node.literal else {}
        entry |= {"weights": node.weights} if node.kind == "sum" else {}
        entries.append(entry | ({"name": node.name} if node.name else {}))
    content: dict[str, Any] = {
        "variables": [{"name": v.name, "values": list(map(spelt, v.values))} for v in draft.variables],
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
            value = variable.values[variable.code(value_of(entry.content.get("value"), f"{entry.where}.value"))]
            nodes[key] = Node("indicator", literal=(variable.name, value), name=name)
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
    declared = variables(
        [Variable(part.get("name", str), values_in(part, "values")) for part in fields.parts("variables")]
    )
    vtree = Vtree(fields.get("vtree", str)) if "vtree" in fields else None
    vocabulary = Vocabulary(declared)
    network = checked_network(_network(fields, vocabulary), vocabulary) if "network" in fields else None
    return Draft(declared, _nodes(fields, vocabulary), vtree, network)


def read_circuit(fields: Fields) -> Circuit:
    draft = read_draft(fields)
    if len(draft.tops) != 1 or not all(node.children or node.literal for node in draft.nodes.values()):
        raise fields.error("needs one root, and a child under every sum and product")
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
