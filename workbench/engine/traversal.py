"""Traversals that do not use Python's stack, so depth is never a limit."""

from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from typing import Any, TypeVar

Node = TypeVar("Node")
Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")


def post_order(root: Node, children: Callable[[Node], Sequence[Node]]) -> Iterator[Node]:
    """Each distinct object once, after its children, left to right."""
    seen = {id(root): root}
    stack = [(root, iter(children(root)))]
    while stack:
        node, remaining = stack[-1]
        for child in remaining:
            if id(child) not in seen:
                seen[id(child)] = child
                stack.append((child, iter(children(child))))
                break
        else:
            stack.pop()
            yield node


def fold(
    root: Node, children: Callable[[Node], Sequence[Node]], combine: Callable[[Node, list[Result]], Result]
) -> Result:
    """Combine each node of a tree with its children's results, which are then let go."""
    results: list[Result] = []
    stack = [(root, -1)]
    while stack:
        node, count = stack.pop()
        if count < 0:
            below = children(node)
            stack.append((node, len(below)))
            stack.extend((child, -1) for child in reversed(below))
        else:
            first = len(results) - count
            results[first:] = [combine(node, results[first:])]
    return results[0]


def recurse(
    step: Callable[[Key], Generator[Key, Result, Result]], start: Key, memo: dict[Key, Result] | None = None
) -> Result:
    """Run a memoised recursion, written as a generator that yields the key of each call it makes."""
    memo = {} if memo is None else memo
    stack = [] if start in memo else [(start, step(start))]
    answer: Any = None
    while stack:
        key, frame = stack[-1]
        try:
            call = frame.send(answer)
        except StopIteration as finished:
            answer = memo[key] = finished.value
            stack.pop()
            continue
        if call in memo:
            answer = memo[call]
        else:
            answer = None
            stack.append((call, step(call)))
    return memo[start]
