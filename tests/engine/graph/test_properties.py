import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests import oracle
from tests.engine.strategies import circuits, seeds
from workbench.engine.graph import overlap
from workbench.engine.graph.assembler import Assembler
from workbench.engine.kernels.structure import PRODUCT, SUM


def any_graph(seed, decomposable):
    """Sums and products of whatever came before, under a sum that mentions every variable."""
    random, out = np.random.default_rng(seed), Assembler(wb.variables("A B C D"))
    scope = {out.indicator(v, code): {v} for v in range(4) for code in (0, 1)}
    for _ in range(random.integers(3, 30)):
        children = random.choice(list(scope), random.choice([2, 2, 3]), replace=False).tolist()
        union = set().union(*(scope[child] for child in children))
        if random.random() < 0.2:
            scope[out.sum(children, [1] * len(children))] = union
        elif not decomposable or len(union) == sum(len(scope[child]) for child in children):
            scope[out.product(children)] = union
    tops = list(scope)[-3:]
    tops += [out.indicator(v, 1) for v in range(4) if not any(v in scope[top] for top in tops)]
    return wb.Circuit.of(out.graph(out.sum(tops, [1] * len(tops))))


all_kinds = st.one_of(circuits, st.builds(any_graph, seeds, st.booleans()))


def scopes_below(circuit, kind):
    """For each node of a kind, the variables under each of its children."""
    structure, scopes = circuit.structure, []
    for node, children in enumerate(structure.children):
        own = set() if children else {circuit.variables[structure.variable[node]].name}
        scopes.append(own.union(*(scopes[child] for child in children)))
    nodes = np.flatnonzero(structure.kind == kind)
    return {node: [scopes[child] for child in structure.children[node]] for node in nodes}


def disjoint(sets):
    return sum(map(len, sets)) == len(set().union(*sets))


def overlapping_sums(circuit):
    structure, states = circuit.structure, np.ndindex(*circuit.vocabulary.sizes)
    true = np.array([oracle.node_values(circuit, codes) for codes in states]) > 0
    return [n for n in scopes_below(circuit, SUM) if true[:, structure.children[n]].sum(axis=1).max() > 1]


def all_shapes(names):
    if len(names) == 1:
        yield names[0]
    for count in range(1, len(names)):
        for right in itertools.combinations(names[1:], count):
            left = [name for name in names if name not in right]
            yield from itertools.product(all_shapes(left), all_shapes(right))


def fits(circuit, vtree):
    covers = sorted((set(vtree.variables_under(node)) for node in range(len(vtree))), key=len)
    return all(
        disjoint([next(cover for cover in covers if part <= cover) for part in parts])
        for parts in scopes_below(circuit, PRODUCT).values()
    )


@settings(max_examples=200)
@given(all_kinds)
def test_a_failed_property_names_a_node_that_breaks_it(circuit):
    culprits = {
        "smooth": [n for n, parts in scopes_below(circuit, SUM).items() if any(p != parts[0] for p in parts)],
        "decomposable": [n for n, parts in scopes_below(circuit, PRODUCT).items() if not disjoint(parts)],
        "deterministic": overlapping_sums(circuit),
    }
    for name, nodes in culprits.items():
        finding = circuit.properties.explain(name)
        assert getattr(circuit.properties, name) is (not nodes)
        assert not nodes or (finding.node in nodes and f" {finding.node} is not {name}" in finding.reason)
    if culprits["smooth"] or culprits["decomposable"]:
        with pytest.raises(wb.StructureError, match="is not"):
            circuit.prob({"A": 1})


@settings(max_examples=150)
@given(all_kinds)
def test_a_vtree_is_inferred_exactly_when_one_fits(circuit):
    vtrees = [wb.Vtree((shape,)) for shape in all_shapes([v.name for v in circuit.variables])]
    fitting = [fits(circuit, vtree) for vtree in vtrees]
    assert [circuit.with_vtree(vtree).properties.follows_vtree for vtree in vtrees] == fitting
    assert circuit.properties.structured == any(fitting)
    assert fits(circuit, circuit.vtree) if any(fitting) else circuit.vtree is None


@settings(max_examples=100)
@given(all_kinds)
def test_determinism_is_never_guessed_without_enumeration(circuit):
    with pytest.MonkeyPatch.context() as patch:
        for limit, value in {"_MAX_BITS": 0, "_SAMPLES": 1}.items():
            patch.setattr(overlap, limit, value)
        assert circuit.properties.deterministic in (None, not overlapping_sums(circuit))


def test_parity_is_deterministic_though_no_value_is_forced():
    first, *others = wb.variables([f"X{k}" for k in range(40)])
    odd, even = first, ~first
    for bit in others:
        odd, even = 0.5 * bit * even + 0.5 * ~bit * odd, 0.5 * bit * odd + 0.5 * ~bit * even
    assert (0.5 * odd + 0.5 * even).properties.deterministic is True


def test_a_psdd_needs_exclusive_primes():
    a, b = wb.variables("A B")
    circuit = 0.5 * a(0.3) * b + 0.5 * a(0.6) * ~b
    assert circuit.properties.deterministic
    assert "primes" in circuit.properties.explain("psdd").reason
    assert circuit.with_vtree("(B, A)").properties.psdd is True


def test_messages_use_a_nodes_name():
    out = Assembler(wb.variables("A B"))
    root = out.sum([out.leaf(0), out.leaf(1)], [0.5, 0.5])
    with pytest.raises(wb.StructureError, match=r"sum 'top' is not smooth: .* does not mention B"):
        wb.Circuit.of(out.graph(root, names={root: "top"})).sample(1)
