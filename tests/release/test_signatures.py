"""Every call that release 0.1.0 accepted still binds, and means the same."""

import json
from pathlib import Path

import pytest

import workbench as wb
from tests.release.observing import parameters, public

RELEASED = json.loads((Path(__file__).parent / "saved" / "signatures.json").read_text(encoding="utf-8"))
PASSES_OPTIONS_TO = {"fit": "train", "learn_psdd": "grow_psdd"}


def accepted(name):
    found = parameters(public(name))
    if name in PASSES_OPTIONS_TO and found.pop("options", None):
        return accepted(PASSES_OPTIONS_TO[name]) | found
    return found


def positional(signature):
    return [name for name, (kind, *_) in signature.items() if "POSITIONAL" in kind]


@pytest.mark.parametrize("name", RELEASED)
def test_each_parameter_keeps_its_place_kind_and_default(name):
    released, found = RELEASED[name], accepted(name)
    assert positional(found)[: len(positional(released))] == positional(released)
    for parameter, (kind, *default) in released.items():
        assert found[parameter][0] == kind, parameter
        assert not default or found[parameter][1:] == default, parameter
    for parameter in found.keys() - released.keys():
        kind, *default = found[parameter]
        assert default or kind.startswith("VAR_"), f"{parameter} is new, so it needs a default"


def test_every_name_is_exported():
    names = {name for name in RELEASED if "." not in name} | {"Circuit", "Run", "Step"}
    assert names | {"WorkbenchError", "StructureError", "LimitError", "WorkbenchWarning"} <= set(wb.__all__)
