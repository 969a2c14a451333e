"""Whatever is left blank or typed, the screen answers in words and round numbers."""

import json
import re

import pytest

from workbench.engine.errors import WorkbenchError
from workbench.workspace.presets import NAMES

RAW = re.compile(r"\bNone(Type)?\b|\bnan\b|\d\.\d*(0{9}|9{9})\d")
PARITY = "admit _|_ gender"
NUMBER_FIELDS = {
    "smoothing": lambda screen, number: screen.training_panel.set_smoothing(number),
    "constraint's weight": lambda screen, number: screen.constraints_panel.change(PARITY, weight=number),
    "held-out share": lambda screen, number: screen.data_panel.hold_out(number),
}


@pytest.mark.parametrize("field", NUMBER_FIELDS)
@pytest.mark.parametrize("number", [None, -7, -0.07 * 100])
def test_a_blank_or_negative_number_is_refused_in_words(drive, field, number):
    with pytest.raises(WorkbenchError, match="missing" if number is None else "-7") as refusal:
        NUMBER_FIELDS[field](drive(), number)
    assert not RAW.search(str(refusal.value))


@pytest.mark.parametrize("percent", [7, 14, 28, 29, 55, 57, 58, 12.3])
def test_the_held_out_share_is_shown_as_it_was_typed(drive, percent):
    screen = drive()
    screen.data_panel.hold_out(percent)
    screen.wait()
    assert screen.bench.data_status["held_out"] == percent
    assert not RAW.search(json.dumps([screen.bench.toolbar_contents, screen.bench.toolbar_undo]))


@pytest.mark.parametrize("name", NAMES)
def test_no_example_shows_rounding_error_in_its_text(drive, name):
    screen = drive()
    screen.toolbar_panel.example(name)
    screen.edit_panel.begin(True)
    screen.wait()
    assert not RAW.search(screen.bench.edit_sheet["text"])
