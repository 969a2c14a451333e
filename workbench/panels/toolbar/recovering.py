"""Recovery as the banner and the list under Open show it."""

from pathlib import Path

from workbench.panels.panel import View
from workbench.workspace.storage.recovery import Recovery


def banner(recovery: Recovery) -> View:
    offered = recovery.offered
    return {
        "time": offered[0].time if offered else None,
        "summary": offered[0].summary if offered else "",
        "count": len(offered),
        "error": recovery.error,
        "page": recovery.app and {"app": recovery.app, "name": recovery.name},
    }


def copies(recovery: Recovery) -> list[View]:
    return [
        {
            "name": copy.path.name,
            "time": copy.time,
            "summary": copy.summary,
            "notebook": Path(copy.place.notebook).name if copy.place else "",
        }
        for copy in recovery.listed()
    ]
