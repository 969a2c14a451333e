"""The engine's terms and compiled constraints, as differentiable functions of their events' log-probabilities."""

import math

import torch
from torch import Tensor

from workbench.engine.constraints import arithmetic
from workbench.engine.constraints.compiled import HOPELESS, CompiledAlways, CompiledConstraint
from workbench.engine.inference.terms import Monomials, Term
from workbench.engine.neural.levels import LOG_ZERO, indices


def _log_totals(monomials: Monomials, log_probs: Tensor) -> Tensor:
    factors = log_probs[indices(monomials.index, log_probs)]
    impossible = factors.isneginf()
    products = (factors.masked_fill(impossible, 0) * log_probs.new_tensor(monomials.powers)).sum(-1)
    products = products + log_probs.new_tensor(monomials.log_coefficient)
    products = products.masked_fill(impossible.any(-1), LOG_ZERO).clamp(min=LOG_ZERO)
    return products.squeeze(-1) if products.shape[-1] == 1 else products.logsumexp(-1)


def term_values(term: Term, log_probs: Tensor) -> tuple[Tensor, Tensor]:
    """As `Term.values`."""
    above, below = _log_totals(term.numerator, log_probs), _log_totals(term.denominator, log_probs)
    undefined = below < LOG_ZERO / 2
    return term.stretched((above - below).masked_fill(undefined, LOG_ZERO).exp()), ~undefined


def penalty_of(compiled: CompiledConstraint, log_probs: Tensor) -> Tensor:
    """As `compiled.penalty` of its residuals."""
    if isinstance(compiled, CompiledAlways):
        return (-log_probs[compiled.kept.item()]).nan_to_num(math.nan, HOPELESS).clamp(min=0)
    found = {probability: term_values(term, log_probs) for probability, term in compiled.scaled_terms.items()}

    def tapes(values: dict) -> list[dict]:
        return [arithmetic.evaluate(gap, values, lambda n: log_probs.new_tensor(float(n))) for gap in compiled.gaps]

    defined = torch.stack([has_value for _, has_value in found.values()]).all(0)
    for tape in tapes({probability: value.detach() for probability, (value, _) in found.items()}):
        for value in tape.values():
            defined = defined & (value.abs() / max(1.0, compiled.unit) < 1e150)
    # Masking the inputs too stops the NaN of a division by zero from reaching the gradient.
    masked = tapes({probability: value.masked_fill(~defined, 1) for probability, (value, _) in found.items()})
    gaps = torch.stack([tape[gap] for gap, tape in zip(compiled.gaps, masked, strict=True)]).masked_fill(~defined, 0)
    return ((gaps if compiled.equality else gaps.relu()) / compiled.unit).square().sum()
