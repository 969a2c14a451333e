"""What the public API shows of an object, as plain data. `make_saved.py` records it, and the tests compare."""

import inspect
import itertools

import numpy as np
import pandas as pd

import workbench as wb
from workbench import course

PROPERTIES = ("smooth", "decomposable", "deterministic", "structured", "follows_vtree", "psdd")
MEMBERS = {
    "Circuit": "with_weights with_vtree log_prob prob marginals mpe sample to_torch",
    "CircuitClassifier": "fit prepare predict predict_proba predict_log_proba parity score",
    "Discretiser": "fit transform get_feature_names_out",
    "Step": "row",
    "Variable": "code",
    "Vtree": "right_linear left_linear balanced is_leaf children depths variables_under shape renamed",
    "Workbench": "panel close",
}


def people(count=120, seed=0):
    """A table with numbers, text, categories, dates, flags and gaps. It is made by arithmetic, so it never varies."""
    row = np.arange(count) + 1000 * seed
    height, team = 150 + row * 37 % 41 + 0.5, row * row % 7 % 3
    return pd.DataFrame(
        {
            "height": np.where(row % 17 == 0, np.nan, height),
            "visits": row % 5,
            "team": np.array(["red", "grün", "navy blue"], object)[team],
            "shift": pd.Categorical(np.array(["day", "night"])[row // 3 % 2]),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(row * 11 % 300, "D"),
            "member": row % 4 == 0,
            "picked": np.where(height + 6 * team + 5 * (row // 3 % 2) + row * 13 % 11 > 183, "yes", "no"),
        }
    )


def of_circuit(circuit):
    domains = {variable.name: list(variable.values) for variable in circuit.variables}
    states = pd.DataFrame(itertools.product(*domains.values()), columns=list(domains))
    seen = {
        "variables": [[name, values] for name, values in domains.items()],
        "size": [circuit.num_nodes, circuit.num_edges, circuit.num_parameters],
        "names": sorted(circuit.names.values()),
        "vtree": circuit.vtree and str(circuit.vtree),
        "properties": {name: getattr(circuit.properties, name) for name in PROPERTIES},
        "joint": np.exp(circuit.log_prob(states)).tolist(),
    }
    if circuit.network:
        seen["parents"] = {name: list(parents) for name, parents in circuit.network.parents.items()}
        first, values = seen["variables"][0]
        seen["after do"] = [circuit.prob({first: values[0]}, do={name: domains[name][0]}) for name in [*domains][1:]]
    return seen


def of_classifier(model):
    rows = people(12, seed=1).drop(columns="picked")
    if not hasattr(model, "feature_names_in_"):
        rows = rows[["height", "visits"]].to_numpy()
    return {
        "learner": model.learner,
        "constraints": [getattr(constraint, "text", constraint) for constraint in model.constraints],
        "classes": model.classes_.tolist(),
        "target": model.target_,
        "features": model.n_features_in_,
        "prepared": cells(model.prepare(rows)),
        "predicted": model.predict(rows).tolist(),
        "probabilities": model.predict_proba(rows).tolist(),
        "parameters": model.circuit_.num_parameters,
    }


def cells(table):
    return {name: [None if pd.isna(cell) else str(cell) for cell in column] for name, column in table.items()}


def observed(subject):
    match subject:
        case wb.Circuit():
            return of_circuit(subject)
        case wb.Workbench():
            return of_circuit(subject.circuit)
        case wb.CircuitClassifier():
            return of_classifier(subject)
        case wb.Vtree():
            return {"text": str(subject), "variables": list(subject.variables), "depths": list(subject.depths())}
        case wb.Variable():
            return {"name": subject.name, "values": list(subject.values), "last": subject.code(subject.values[-1])}
        case wb.Discretiser():
            return cells(subject.transform(people(12, seed=1)[["height", "visits", "team"]]))
        case pd.DataFrame():
            return cells(subject)
    raise TypeError(subject)


def public(path):
    """The function or class called `fit`, `Circuit.prob` or `course.check`."""
    found = course if path.startswith("course.") else wb
    for name in path.removeprefix("course.").split("."):
        found = getattr(found, name)
    return found


def parameters(function):
    """Each parameter's kind, and its default if it has one."""
    return {
        name: [parameter.kind.name, *([] if parameter.default is parameter.empty else [repr(parameter.default)])]
        for name, parameter in inspect.signature(function).parameters.items()
    }
