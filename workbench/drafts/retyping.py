"""What retyping a drawing leaves of its Bayesian network."""

from dataclasses import replace

from workbench.drafts.draft import Draft
from workbench.drafts.editing import following
from workbench.drafts.text import draft_text


def retyped(before: Draft, after: Draft) -> Draft:
    """`after` with the whole network of `before` if only names changed, and else with what still has a place."""
    if before.network is None or not _only_renames(before, after):
        return following(before, after)
    names = dict(zip(before.vocabulary.positions, after.vocabulary.positions, strict=True))
    return replace(after, network=before.network.renamed(names))


def _only_renames(before: Draft, after: Draft) -> bool:
    """Whether the drawings are the same but for the names of variables and values."""
    if before.variables == after.variables or before.vocabulary.sizes != after.vocabulary.sizes:
        return False
    literals = {
        (old.name, value): (new.name, other)
        for old, new in zip(before.variables, after.variables, strict=True)
        for value, other in zip(old.values, new.values, strict=True)
    }
    pieces = {key: replace(p, literal=p.literal and literals[p.literal]) for key, p in before.pieces.items()}
    return draft_text(Draft(after.variables, pieces)) == draft_text(replace(after, vtree=None))
