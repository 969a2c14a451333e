"""The same distribution with its pieces cut at some thresholds, so that weights can tell the two sides apart."""

import math
from collections.abc import Iterable
from dataclasses import replace

from workbench.engine.graph.factorisation import untied
from workbench.engine.graph.variables import Domain
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.language.syntax import Connective, Formula, Is
from workbench.engine.logic.conditions import atoms_by_variable
from workbench.engine.logic.cuts import Cut
from workbench.engine.logic.thresholds import span_of
from workbench.engine.transforms.restriction import restrict


def cut_at(graph: WeightedGraph, formulas: Iterable[Formula]) -> WeightedGraph:
    """The graph itself if nothing needs cutting."""
    if not any(variable.pieces for variable in graph.variables):
        return graph
    for position, atoms in atoms_by_variable(Connective("and", tuple(formulas)), graph.vocabulary).items():
        if Cut(graph.variables[position], atoms).changes:
            anything = Connective("or", tuple(atoms))
            graph = restrict(graph, Connective("->", (anything, anything)))
        if (moved := _with_tops(graph.variables[position], atoms)) != graph.variables[position]:
            graph, variables = untied(graph), (*graph.variables[:position], moved, *graph.variables[position + 1 :])
            graph = WeightedGraph(
                variables, graph.structure, graph.weights, vtree=graph.vtree, names=graph.names, network=graph.network
            )
    return graph


def _with_tops(variable: Domain, atoms: list[Is]) -> Domain:
    """For `x <= 40` or `x > 40`, the edge at 40 moves up by one float, so that a row at 40 is on the right side."""
    pieces = variable.pieces
    if pieces is None or pieces.whole:
        return variable
    spans = [span for atom in atoms if (span := span_of(atom, variable)) and span.low < span.high]
    tops = {span.high for span in spans if span.with_high} | {span.low for span in spans if not span.with_low}
    tops &= set(pieces.lows[~pieces.is_point].tolist()) & set(pieces.highs[~pieces.is_point].tolist())

    def moved(end: float) -> float:
        return math.nextafter(end, math.inf) if end in tops and math.isfinite(end) else end

    return variable.with_pieces(
        piece if piece.kind == "point" else replace(piece, low=moved(piece.low), high=moved(piece.high))
        for piece in pieces
    )
