"""Takes a job's steps on a thread, so that it can be paused, stepped and changed on the way."""

import math
import time
from typing import Any, Protocol

from workbench.workspace.background import Monitor, explain


class Job(Protocol):
    """Work that changes the model a step at a time. Only `advance` is called outside the lock."""

    # The run in progress. What a run computes after another has taken its place is dropped.
    run: Any

    @property
    def pending(self) -> bool:
        """Whether there is something to show even though no more steps are allowed."""

    def advance(self, run: Any) -> Any:
        """The slow part of a step."""

    def publish(self, result: Any, seconds: float) -> float:
        """Show what `advance` took so long to make. Gives the seconds to rest, so that people can watch."""

    def fail(self, message: str) -> None:
        """Drop the run, and keep the reason."""


class Runner:
    """One job at a time may change the document. Call the methods under the lock."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._job: Job | None = None
        self._steps = 0.0
        # Each job has a thread of its own, so that none waits for another's long step to end.
        self._working: set[Job] = set()

    @property
    def busy(self) -> bool:
        return self._steps > 0

    def steps_left(self, job: Job) -> float:
        """Infinite while it runs freely, and 0 while it is paused."""
        return self._steps if job is self._job else 0

    def start(self, job: Job, steps: float = math.inf) -> None:
        """Allow that many more steps, and stop any other job."""
        left = self.steps_left(job)
        self._job, self._steps = job, steps if math.isinf(left) else left + steps
        if job not in self._working:
            self._working.add(job)
            self._monitor.spawn(lambda: self._work(job))

    def count_step(self) -> None:
        self._steps -= 1

    def pause(self, job: Job) -> None:
        """Allow it no more steps. It may still show what is pending."""
        if job is self._job:
            self._steps = 0

    def stop(self) -> None:
        """No job touches the document again until one is started."""
        self._job, self._steps = None, 0

    def _is_due(self, job: Job, run: Any) -> bool:
        is_current = job is self._job and run is not None and run is job.run
        return is_current and (self.busy or job.pending) and not self._monitor.closed

    def _work(self, job: Job) -> None:
        while True:
            with self._monitor.lock:
                if not self._is_due(job, run := job.run):
                    self._working.remove(job)
                    self._monitor.notify()
                    return
            try:
                self._take_step(job, run)
            except Exception as failure:
                with self._monitor.lock:
                    if run is job.run:
                        self.pause(job)
                        job.fail(explain(failure))

    def _take_step(self, job: Job, run: Any) -> None:
        began = time.monotonic()
        result = job.advance(run)
        with self._monitor.lock:
            if self._is_due(job, run) and (rest := job.publish(result, time.monotonic() - began)) > 0:
                self._monitor.wait(lambda: not (self._is_due(job, run) and math.isinf(self._steps)), timeout=rest)
