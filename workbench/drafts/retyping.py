"""What a retyped drawing has in common with the one before: its nodes, and its variables under any new names."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from workbench.drafts.draft import Draft, is_whole
from workbench.drafts.editing import following
from workbench.drafts.text import draft_text
from workbench.engine.circuits.circuit import Variable, variables
from workbench.engine.constraints.renaming import Renamed

_Item = TypeVar("_Item", bound=Hashable)


def counterparts(before: Draft, after: Draft) -> list[tuple[int, int]]:
    """The keys that are in the same place in both drawings, or none unless they have the same shape."""
    if len(before.tops) != len(after.tops):
        return []
    pairs = list(zip(before.tops, after.tops, strict=True))
    seen = set(pairs)
    for old, new in pairs:
        one, other = before.nodes[old], after.nodes[new]
        too_many = len(pairs) > 2 * (len(before.nodes) + len(after.nodes))
        if too_many or (one.kind, len(one.children)) != (other.kind, len(other.children)):
            return []
        pairs += (fresh := [pair for pair in zip(one.children, other.children, strict=True) if pair not in seen])
        seen.update(fresh)
    return pairs


def renaming(before: Draft, after: Draft) -> dict[str, Renamed]:
    """The variables of `before` that have another name in `after`, or other names for their values."""
    if before.variables == after.variables:
        return {}
    found = _in_order(before, after) if _only_renames(before, after) else _traced(before, after)
    return {name: new for name, new in found.items() if new.name != name or [*new.values] != [*new.values.values()]}


def retyped(before: Draft, after: Draft) -> Draft:
    """`after` with the whole network of `before` if only names changed, and else with what still has a place."""
    if before.network is None:
        return after
    new = renaming(before, after)
    names = {name: new[name].name if name in new else name for name in before.vocabulary.positions}
    members = {name for child, parents in before.network.parents.items() for name in (child, *parents)}
    if len({names[name] for name in members}) < len(members):
        return following(before, after)
    network = before.network.renamed(names)
    if _only_renames(before, after):
        return replace(after, network=network)
    declared = variables({names[v.name]: v.values for v in before.variables if v.name in members})
    return following(Draft(declared, network=network), after)


def _in_order(before: Draft, after: Draft) -> dict[str, Renamed]:
    """Pieces are not names, so a numeric variable has no values to rename."""
    return {
        old.name: Renamed(new.name, {} if old.pieces or new.pieces else dict(zip(old.values, new.values, strict=True)))
        for old, new in zip(before.variables, after.variables, strict=True)
    }


def _only_renames(before: Draft, after: Draft) -> bool:
    """Whether the drawings are the same but for the names of variables and values."""
    if before.variables == after.variables or before.vocabulary.sizes != after.vocabulary.sizes:
        return False
    new = _in_order(before, after)
    kinds = [[(variable.pieces, is_whole(variable)) for variable in draft.variables] for draft in (before, after)]
    if kinds[0] != kinds[1]:
        return False

    def moved(name: str, value: Any) -> tuple[str, Any]:
        return new[name].name, new[name].values.get(value, value)

    nodes = {key: replace(node, literal=node.literal and moved(*node.literal)) for key, node in before.nodes.items()}
    return draft_text(Draft(after.variables, nodes)) == draft_text(replace(after, vtree=None))


def _traced(before: Draft, after: Draft) -> dict[str, Renamed]:
    """Text is applied while it is typed, so a new name may arrive in stages, or together with other edits."""
    literals = ((before.nodes[old].literal, after.nodes[new].literal) for old, new in counterparts(before, after))
    became = {(old, new) for old, new in literals if old and new}
    olds, news = ({variable.name: variable for variable in draft.variables} for draft in (before, after))
    names = _successors([*olds], [*news], {(old[0], new[0]) for old, new in became})

    def traced(old: Variable, new: Variable) -> Renamed:
        values: set[Any] = {(one[1], other[1]) for one, other in became if (one[0], other[0]) == (old.name, new.name)}
        return Renamed(new.name, {} if old.pieces or new.pieces else _successors(old.values, new.values, values))

    changed = {name: traced(olds[name], news[new]) for name, new in names.items() if olds[name] != news[new]}
    return {name: new for name, new in changed.items() if new.values or (olds[name].pieces and news[new.name].pieces)}


def _successors(old: Sequence[_Item], new: Sequence[_Item], became: set[tuple[_Item, _Item]]) -> Mapping[_Item, _Item]:
    """One that is gone became what took all its indicators or, among others that stayed, its place in the list."""
    known, kept = set(old), set(old) & set(new)
    found = {}
    for at, item in enumerate(old):
        if item in kept:
            found[item] = item
        elif len(heirs := {heir for was, heir in became if was == item}) == 1:
            found[item] = heirs.pop()
        elif kept and len(old) == len(new) and new[at] not in known:
            found[item] = new[at]
    return found
