import pytest

import workbench as wb


class Driver:
    """A workbench's panels and workspace, without a browser and without pacing."""

    def __init__(self, bench):
        self.bench, self.workspace = bench, bench._workspace
        self.training = self.workspace.training
        self.training.first_step_seconds = self.workspace.learning.first_edit_seconds = 0
        vars(self).update({f"{name}_panel": panel for name, panel in bench._panels.items()})

    def wait(self, until=None):
        assert self.workspace.wait(until, timeout=120)

    def train(self):
        self.training_panel.train()
        self.wait()
        return self.bench.training_status


@pytest.fixture
def drive():
    opened = []

    def start(*arguments, **options):
        opened.append(Driver(wb.Workbench(*arguments, **options)))
        return opened[-1]

    yield start
    for driver in opened:
        driver.bench.close()
        driver.wait()
