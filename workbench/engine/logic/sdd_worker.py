"""The child process that runs PySDD, which cannot be interrupted and exits the interpreter when it fails.

It reads a job as JSON and writes the diagram as JSON, or null if it outgrew the budget. Keep its imports light.
"""

import contextlib
import json
import math
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from workbench.engine.traversal import recurse

MAX_BYTES = 2 * 2**30
# PySDD recurses as deep as the vtree.
_STACK_BYTES = 2**28
_MAX_GARBAGE = 500_000


def _limit_resources(seconds: float) -> None:
    """The limit on processor time ends this process even if its parent is killed."""
    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: math.ceil(seconds) + 1, resource.RLIMIT_AS: MAX_BYTES}
        for kind, limit in limits.items():
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(kind, (limit, limit))


def _attempt(job: dict[str, Any], budget: int, deepest_first: bool) -> dict[str, Any] | None:
    from pysdd.sdd import SddManager, Vtree

    manager = SddManager.from_vtree(Vtree.from_file(job["vtree"].encode()))
    manager.auto_gc_and_minimize_off()
    joins = {"and": manager.conjoin, "or": manager.disjoin, "<->": lambda one, other: one.equiv(other)}
    readers = Counter(gate for operator, inputs in job["gates"] if operator != "bit" for gate in inputs)

    def depth(node: Any) -> int:
        return 0 if node.is_true() or node.is_false() else job["depths"][node.vtree().position()]

    results: list[Any] = []
    for operator, inputs in job["gates"]:
        if operator == "bit":
            results.append(manager.literal(inputs[0]))
            continue
        operands = [results[gate] for gate in inputs]
        if deepest_first:
            operands.sort(key=depth, reverse=True)
        result = manager.negate(operands[0]) if operator == "not" else operands[0]
        result.ref()
        for operand in operands[1:]:
            previous, result = result, joins[operator](result, operand)
            result.ref()
            previous.deref()
            if manager.live_size() > budget:
                return None
            if manager.dead_size() > _MAX_GARBAGE:
                manager.garbage_collect()
        results.append(result)
        for gate in inputs:
            readers[gate] -= 1
            if not readers[gate]:
                results[gate].deref()
    return _as_lists(results[-1])


def _as_lists(root: Any) -> dict[str, Any]:
    """Children first, each node as its vtree position and a signed bit or its elements. True is −1, false −2."""
    known, nodes = {root.id: root}, []

    def number(key: int) -> Any:
        node = known[key]
        if node.is_true() or node.is_false():
            return -1 if node.is_true() else -2
        content = node.literal if node.is_literal() else []
        for prime, sub in node.elements() if node.is_decision() else ():
            known[prime.id], known[sub.id] = prime, sub
            content.append([(yield prime.id), (yield sub.id)])
        nodes.append([node.vtree().position(), content])
        return len(nodes) - 1

    return {"root": recurse(number, root.id), "nodes": nodes}


def _compile(job: dict[str, Any]) -> dict[str, Any] | None:
    """The order of operands decides how large the partial results get, and neither order always wins."""
    for budget in (job["max_nodes"] // 16, job["max_nodes"]):
        for deepest_first in (True, False):
            if found := _attempt(job, budget, deepest_first):
                return found
    return None


def main() -> None:
    job = json.load(sys.stdin)
    _limit_resources(job["seconds"])
    threading.stack_size(_STACK_BYTES)
    with ThreadPoolExecutor(1) as roomy:
        sys.stdout.write(json.dumps(roomy.submit(_compile, job).result()))


if __name__ == "__main__":
    main()
