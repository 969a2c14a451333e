"""A progress bar that appears only when a run turns out to be long."""

from collections.abc import Iterable, Iterator

from workbench.engine.learning.records import Step

_QUIET_SECONDS = 2.0


def with_progress(steps: Iterable[Step], label: str, total: int | None, *, show: bool) -> Iterator[Step]:
    if not show:
        yield from steps
        return
    # The plain bar, as the widget one leaves state in saved notebooks.
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # no thread left behind

    with Bar(desc=label, total=total, unit=" steps", delay=_QUIET_SECONDS, leave=False, miniters=1) as bar:
        for step in steps:
            violation = f", violation {step.violation:.1e}" if step.violations else ""
            bar.set_postfix_str(f"log-likelihood {step.log_likelihood:.5f}{violation}", refresh=False)
            bar.update(step.index - bar.n)
            yield step
