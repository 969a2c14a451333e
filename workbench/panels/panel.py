"""What a panel is on the Python side. Its looks are the JavaScript and CSS in the folder of its name."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal

from workbench.workspace.workspace import Workspace

View = dict[str, Any]


class Panel:
    """Describes part of the state as JSON, and carries out what the browser asks for."""

    name: ClassVar[str]
    title: ClassVar[str]
    # Panels that share the stage or the side become tabs.
    region: ClassVar[Literal["top", "stage", "side", "bottom"]]
    # The methods that the browser may call. Slow ones get a thread, so that Pause still answers.
    actions: ClassVar[tuple[str, ...]] = ()
    slow_actions: ClassVar[tuple[str, ...]] = ()

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def view(self) -> View:
        """Always the same keys, each sent only when its value changes.

        This runs under the lock at every change. Leave anything slow to a `Derived`.
        """
        raise NotImplementedError

    def action(self, name: str) -> Callable[..., Any]:
        if name not in self.actions + self.slow_actions:
            raise LookupError(f"the {self.name} panel has no action {name!r}")
        return getattr(self, name)
