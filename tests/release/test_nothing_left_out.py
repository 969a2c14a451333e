"""The tests beside this one use every name, argument and flag of release 0.1.0."""

import ast
import re
from collections import defaultdict
from pathlib import Path

from tests.release import test_calls
from tests.release.test_signatures import RELEASED, positional

# What a name stands for where `test_calls.py` calls one of its attributes.
OWNERS = {
    "wb": "",
    "wb.Vtree": "Vtree.",
    "bench": "Workbench.",
    "circuit": "Circuit.",
    "course": "course.",
    "cutter": "Discretiser.",
    "model": "CircuitClassifier.",
    "sky": "Variable.",
    "step": "Step.",
    "vtree": "Vtree.",
}
FLAGS = "--help --version --out --quick --only --figure --dataset --data --jobs --seed"


def test_every_argument_is_passed():
    passed = defaultdict(set)
    for call in ast.walk(ast.parse(Path(test_calls.__file__).read_bytes())):
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
            continue
        name = OWNERS.get(ast.unparse(call.func.value), "unknown.") + call.func.attr
        if name in RELEASED:
            in_order = [parameter for parameter in positional(RELEASED[name]) if parameter != "self"]
            passed[name] |= {"self", *in_order[: len(call.args)]}
            for keyword in call.keywords:
                passed[name] |= {keyword.arg} if keyword.arg else set(getattr(test_calls, keyword.value.id))
    assert {name: missing for name in RELEASED if (missing := RELEASED[name].keys() - passed[name])} == {}


def test_every_flag_is_given():
    given = re.findall(r"--\w+", Path(__file__).with_name("test_command.py").read_text(encoding="utf-8"))
    assert set(FLAGS.split()) <= set(given)
