"""The comments in a drawing's text. Each belongs to a line, and follows it through edits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Comment:
    """`text` starts with #. `line` is `variables`, `vtree` or a node's label. Without such a line it comes last."""

    text: str
    line: str = ""
    # At the end of that line, or else above it.
    beside: bool = False


Comments = tuple[Comment, ...]


def relabelled(comments: Comments, labels: Mapping[str, str]) -> Comments:
    return tuple(replace(comment, line=labels.get(comment.line, comment.line)) for comment in comments)


def with_comments(lines: list[tuple[str, str]], comments: Comments) -> list[str]:
    """The text of some labelled lines, with the comments in their places."""
    waiting: dict[str, list[Comment]] = {}
    for comment in comments:
        waiting.setdefault(comment.line, []).append(comment)
    written = []
    for label, line in lines:
        own = waiting.pop(label, [])
        written += [comment.text for comment in own if not comment.beside]
        written.append("  ".join([line, *(comment.text for comment in own if comment.beside)]))
    return written + [comment.text for comment in comments if comment.line in waiting]
