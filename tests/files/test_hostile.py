"""Damaged and enormous files."""

import contextlib
import gzip
import json
import os
import random
import re
import subprocess
import sys

import pytest

import workbench as wb
from tests.files.test_tables import ARFF, EUROPEAN, EXPECTED, QUOTED
from tests.workspace.test_storage import SAVED
from workbench.workspace.storage.documents import read_file

pytestmark = pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")

ROUNDS = int(os.environ.get("WORKBENCH_FUZZ_ROUNDS", "150"))
WORDS = [
    "",
    "0",
    "1",
    "-1",
    "2",
    "7",
    "0.5",
    "1e999",
    "-inf",
    "nan",
    "600",
    "9" * 30,
    "9" * 5000,
    "²",
    "é",
    "\0",
    "\n",
    "\r",
]
WORDS += [*"\"'(){}[],;|*+%?\t ", "null", "true", "[]", "{}", '"x"', "table", "T", "F", "D", "EOF", "@data"]
JSON_VALUES = [
    None,
    True,
    -1,
    0,
    3,
    2.5,
    1e308,
    10**400,
    float("nan"),
    "",
    "rain",
    [],
    [[]],
    [0],
    ["a"],
    {},
    {"number": []},
]


def mutated(text, chance):
    pieces = re.findall(r"[\w.-]+|\W", text)
    for _ in range(chance.randint(1, 3)):
        first = chance.randrange(len(pieces))
        change = [chance.choice(WORDS)], [chance.choice(pieces)], [], pieces[first : first + 8] * 2
        pieces[first : first + chance.choice([1, 1, 1, 8])] = chance.choice(change)
    return "".join(pieces)


def with_another_value(text, chance):
    content = node = json.loads(text)
    while True:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list)) or chance.random() < 0.1:
            node[key] = chance.choice(JSON_VALUES)
            return json.dumps(content)
        node = node[key]


@pytest.mark.parametrize(
    "extension", ["psdd", "sdd", "jpc", "spn", "txt", "cnf", "bif", "uai", "net", "xdsl", "xmlbif", "vtree", "json"]
)
def test_a_damaged_circuit_is_refused_or_still_a_distribution(data, tmp_path, extension):
    wb.save(
        wb.load(data / "networks" / ("asia.bif" if "sdd" in extension or extension == "cnf" else "cancer.bif")),
        tmp_path / f"a.{extension}",
    )
    text, chance = re.sub(r"(?m)^c .*\n", "", (tmp_path / f"a.{extension}").read_text()), random.Random(0)
    for _ in range(ROUNDS // (3 if extension == "cnf" else 1)):
        path = tmp_path / f"{chance.choice('ab')}.{extension}"
        path.write_text(mutated(text, chance), encoding="utf-8")
        with contextlib.suppress(wb.WorkbenchError):
            found = wb.load(path)
            if extension != "vtree":
                assert found.log_prob([[None] * len(found.variables)]) == pytest.approx([0], abs=1e-9)


def test_a_damaged_workbench_is_refused_or_can_be_saved_again(tmp_path):
    text, chance = (SAVED / "workbench-1.json").read_text(encoding="utf-8"), random.Random(0)
    refused = 0
    for _ in range(4 * ROUNDS):
        (tmp_path / "a.json").write_text(with_another_value(text, chance))
        try:
            found = read_file(tmp_path / "a.json")
        except wb.WorkbenchError:
            refused += 1
        else:
            wb.save(found, tmp_path / "b.json")
    assert refused > ROUNDS


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", QUOTED), ("a.csv", EUROPEAN), ("a.data", "2|0,1\n1|1,1\n"), ("a.arff", ARFF)],
    ids=range(4),
)
def test_a_damaged_table_is_refused_or_has_rows(tmp_path, name, text):
    chance = random.Random(0)
    for _ in range(2 * ROUNDS):
        (tmp_path / name).write_text(mutated(text, chance), encoding="utf-8")
        with contextlib.suppress(wb.WorkbenchError):
            assert not wb.read_table(tmp_path / name).empty


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.gz"])
def test_damaged_bytes_are_refused_or_have_rows(tmp_path, name):
    wb.save(EXPECTED, tmp_path / name)
    whole, chance = (tmp_path / name).read_bytes(), random.Random(0)
    for _ in range(ROUNDS // 2):
        at = chance.randrange(len(whole))
        (tmp_path / name).write_bytes(whole[:at] + chance.randbytes(1) + whole[at + chance.choice([1, 1, 50]) :])
        with contextlib.suppress(wb.WorkbenchError):
            assert not wb.read_table(tmp_path / name).empty


UNDER_A_CAP = """
import resource, sys
import workbench as wb
readers = {True: wb.read_table, False: wb.load}
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
for path in sys.argv[1:]:
    try:
        readers[".csv" in path](path)
    except wb.LimitError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on memory")
def test_what_passes_a_limit_is_refused_under_a_memory_cap(tmp_path):
    bomb = gzip.compress(b"0,1\n" * 2**22) * 120
    wide = "".join(f"variable v{k} {{ type discrete [2] {{a, b}}; }}\n" for k in range(41))
    files = {
        "bomb.csv.gz": bomb,
        "bomb.psdd.gz": bomb,
        "commas.csv.gz": gzip.compress(b"1," * 2**24),
        "edges.psdd.gz": gzip.compress(b"psdd 9\nL 0 0 1\n" + (b"D 1 0 1000" + b" 0 0 0" * 1000 + b"\n") * 2000),
        **{f"billion.{kind}": f"{kind} 1000000000\nL 0 0 1\n".encode() for kind in ("psdd", "sdd", "jpc", "vtree")},
        "billion.cnf": b"p cnf 1000000000 1\n1 0\n",
        "values.spn": b"(" + b"32767 " * 1000 + b")\nv 0 0\nEOF",
        "parents.bif": f"{wide}probability ({' '.join(f'v{k}' for k in range(41))}) {{ default 0.5 0.5; }}".encode(),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *files], cwd=tmp_path, capture_output=True, text=True)
    assert re.findall(r"(?m)^([\w.]+).*the limit of", done.stdout) == list(files), done.stdout + done.stderr
