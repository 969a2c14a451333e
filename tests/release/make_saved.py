"""How `saved/` was made. It stands as a record: those files are what release 0.1.0 wrote, and are never remade.

PYTHONPATH=CHECKOUT_OF_8c3f490 python tests/release/make_saved.py FOLDER
"""

import dataclasses
import importlib
import json
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
from observing import MEMBERS, observed, parameters, people, public

import workbench as wb

# Only the screen can give a workbench bins or pins, so this reaches into the release.
documents = importlib.import_module("workbench.engine.document")


def circuits():
    rain, wet = wb.variables("rain wet")
    sky = wb.Variable("sky", ["clear", "grey", "très noir"])
    written = 0.3 * rain * wet(0.9) * sky["grey"] + 0.7 * ~rain * wet(0.2) * sky([0.7, 0.2, 0.1])
    table = wb.dataset("berkeley")
    used = wb.fit(wb.full_table(table), table, constraints=["admit _|_ gender"]).circuit
    observed(used), used.mpe(), used.marginals(), used.sample(5), used.weight_symbols, wb.draw(used)
    used.prob("admit=Admitted or gender=Male"), wb.fit(used, table, constraints=["always not dept=A"])
    logic = wb.compile_formula("(A or B) and (C -> A)", vtree="((A, D), (B, C))")
    logic = wb.fit(logic, logic.sample(40)).circuit
    logic.prob("A <-> D"), logic.vtree.spans, observed(logic), wb.definability(logic, "A _|_ D")
    asia = wb.example("asia")
    observed(asia)
    return {
        "fresh": wb.example("mixture"),
        "used": used,
        "network": asia,
        "retrained-network": wb.fit(asia, asia.sample(50)).circuit,
        "written": written,
        "vtree": written.with_vtree("(rain, (sky, wet))"),
        "logic": logic,
        "learned": wb.learn_psdd(asia.sample(200), max_steps=3).circuit,
    }


def estimators():
    table = people()
    features, picked = table.drop(columns="picked"), table["picked"]
    made = {
        f"classifier-{learner}": wb.CircuitClassifier(learner=learner).fit(features, picked)
        for learner in ("default", "d-learnpsdd", "learnpsdd", "naive-bayes", "tan")
    }
    constraints = [wb.Constraint("picked _|_ shift"), "P(picked=yes) >= 0.3"]
    made["classifier-constrained"] = wb.CircuitClassifier(learner="tan", constraints=constraints).fit(features, picked)
    numbers, flags = features[["height", "visits"]].to_numpy(), (picked == "yes").to_numpy(int)
    made["classifier-arrays"] = wb.CircuitClassifier(random_state=np.random.RandomState(1)).fit(numbers, flags)
    made["classifier-arrays"].predict(numbers)
    some = features[["height", "visits", "team"]]
    return made | {
        "discretiser": wb.Discretiser(bins=3).fit(some),
        "discretiser-mdl": wb.Discretiser().fit(some, picked),
    }


def workbenches():
    table = people(30)[["height", "team", "picked"]]
    columns = (wb.Column("height", cuts=[160, 175]), wb.Column("team", relabel=[("navy blue", "blue")]))
    start = wb.full_table(wb.prepare(table, columns))
    constraints = ["picked _|_ team", wb.Constraint("P(picked=yes) = 0.4", weight=7)]
    options = {"suggestions": ["always not team=red"], "method": "projected", "smoothing": 0.5, "seed": 3}
    document = wb.Workbench(start, None, constraints, **options)._document
    document = document.with_data(documents.Data("people.csv", table), None, documents.Preparation(columns, 0.2))
    trained = wb.fit(start, document.table.frame, constraints=constraints).circuit
    point = {"step": 0, "train": -2.5, "valid": -2.75, "penalty": 0.5, "violations": {"picked _|_ team": 0.125}}
    pins, learning = (documents.Pin("first", start, (point,)),), documents.Learning("picked", "tan", "top-down")
    asia, lawn = wb.example("asia"), wb.example("lawn")
    return {
        "prepared": wb.Workbench._on(dataclasses.replace(document, circuit=trained, pins=pins, learning=learning)),
        "network": wb.Workbench(asia, asia.sample(20), valid=asia.sample(8, seed=1)),
        "draft": wb.Workbench(
            lawn, lawn.sample(10), drawing="top = 0.4 [rain] * wet(0.5) + 0.6 [¬rain] * wet(0.2)\nspare = wet(0.7)"
        ),
    }


def signatures():
    names = [name for name in wb.__all__ if not name.endswith(("Error", "Warning"))]
    names += [f"{owner}.{member}" for owner, members in MEMBERS.items() for member in members.split()]
    found = {name: parameters(public(name)) for name in [*names, "course.check"]}
    for name, receiver in (("fit", "train"), ("learn_psdd", "grow_psdd")):
        del found[name]["options"]
        found[name] = found[receiver] | found[name]
    # The manual gives no way to build these by hand: their arguments are internal types.
    return {name: each for name, each in found.items() if name not in ("Circuit", "Run", "Step")}


def write_json(path, entries):
    lines = [f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in entries.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main(folder):
    folder.mkdir()
    made = circuits()
    vtree = wb.Vtree("((A, 'b c'), (D, E))")
    observed(vtree), vtree.spans
    pickled = {f"circuit-{name}": circuit for name, circuit in made.items()} | estimators()
    pickled |= {"vtree": vtree, "variable": wb.Variable("sky", ["clear", "grey"])}
    expected = {}
    for name, subject in pickled.items():
        expected[f"{name}.pickle"] = observed(subject)
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(subject))
    files = {f"circuit-{name}.json": made[name] for name in ("fresh", "used", "network", "vtree", "logic")}
    files |= {f"workbench-{name}.json": bench for name, bench in workbenches().items()}
    files |= {"vtree.json": vtree, "alone.vtree": vtree, "zipped.json.gz": made["written"]}
    files |= {f"logic.{end}": made["logic"] for end in ("psdd", "sdd", "jpc", "spn", "spflow", "txt", "cnf", "dnf")}
    files |= {f"asia.{end}": made["network"] for end in ("bif", "uai")}
    for name, subject in files.items():
        wb.save(subject, folder / name)
        expected[name] = observed(wb.load(folder / name))
    for end in ("csv", "tsv", "xlsx", "parquet"):
        wb.save(people(6).drop(columns="joined").assign(note="=1+1"), folder / f"table.{end}")
        expected[f"table.{end}"] = observed(wb.read_table(folder / f"table.{end}"))
    write_json(folder / "expected.json", expected)
    write_json(folder / "signatures.json", signatures())


if __name__ == "__main__":
    warnings.simplefilter("ignore", wb.WorkbenchWarning)
    main(Path(sys.argv[1]))
