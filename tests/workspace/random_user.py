"""Somebody who presses every control of every panel, mostly with arguments that make sense."""

import inspect
import random

import pandas as pd

import workbench as wb
from workbench.drafts.draft import Draft
from workbench.drafts.text import draft_text
from workbench.engine.language.syntax import quote, quote_value


def lay_out_files(folder):
    """The user's own files."""
    lawn, rng = wb.example("lawn"), random.Random(0)
    wb.save(lawn, folder / "lawn.json")
    wb.save(lawn.sample(60), folder / "lawn.csv")
    wb.save(lawn.vtree, folder / "shape.vtree")
    wb.save(wb.example("rainbow"), folder / "rainbow.psdd")
    rows = [(rng.choice("ab"), rng.choice(["no", "yes", None]), round(rng.gauss(40, 9), 2)) for _ in range(90)]
    survey = pd.DataFrame(rows, columns=["group", "answer", "age"])
    survey[:70].to_csv(folder / "survey.csv", index=False)
    survey[70:].to_csv(folder / "more.csv", index=False)


def actions_of(panels):
    return [(panel, action) for panel in panels.values() for action in panel.actions + panel.slow_actions]


class RandomUser:
    def __init__(self, driver, folder, rng):
        self.bench, self.workspace, self.folder, self.rng = driver.bench, driver.workspace, folder, rng

    def arguments(self, panel, action):
        """Chosen by each parameter's name. One that is required and unknown here is a KeyError: add it below."""
        choices, chosen = self._choices(), {}
        for name, parameter in inspect.signature(panel.action(action)).parameters.items():
            keys = [key for key in (f"{panel.name}.{action}.{name}", f"{action}.{name}", name) if key in choices]
            if parameter.kind is parameter.VAR_KEYWORD:
                chosen |= self.rng.choice(choices[keys[0]]) if keys else {}
            elif keys or parameter.default is parameter.empty:
                chosen[name] = self.rng.choice(list(choices[(keys or [f"{action}.{name}"])[0]]) or ["nothing"])
        return chosen

    def _choices(self):
        document, rng = self.workspace.document, self.rng
        draft = document.draft or Draft.of(document.circuit)
        variables = draft.variables or document.circuit.variables
        variable, other = rng.choice(variables), rng.choice(variables)
        name, other_name, value = quote(variable.name), quote(other.name), quote_value(variable.values[0])
        numeric = [each for each in variables if each.pieces]
        about_numbers = [text for each in numeric for text in (f"P({each} > 40) = 0.4", f"E[{each}] = 41")]
        frame = document.table.source.frame if document.table else pd.DataFrame({"nothing": [0]})
        column = rng.choice(list(frame.columns))
        nodes = list(draft.nodes) or [0]
        parents = [key for key, node in draft.nodes.items() if node.children] or [0]
        sums = [key for key, node in draft.nodes.items() if node.weights] or [0]
        listed, pins = [entry.text for entry in document.constraints], [pin.name for pin in document.pins]
        text, option = draft_text(draft, keyed=True), rng.choice(["target", "learner", "vtree"])
        what = rng.choice(["workbench"] * 4 + ["circuit", "circuit", "table", "filled", "samples", "history", "growth"])
        saved = {"workbench": ["a.json", "a.json", "lawn.json", "my work"], "circuit": ["a.json", "shape.psdd"]}
        files = sorted(path.name for path in self.folder.iterdir())
        copies = [copy["name"] for copy in self.bench._all["toolbar"].copies()]
        return {
            **dict.fromkeys(["keep", "dark", "balance", "used"], (True, False)),
            **dict.fromkeys(["overwrite", "held_out"], (False, False, True)),
            **dict.fromkeys(["node", "child"], nodes),
            **dict.fromkeys(["parent", "disconnect.node"], parents),
            **dict.fromkeys(["set_weight.node", "normalise.node"], sums),
            **dict.fromkeys(["position", "side", "index"], (0, 1)),
            **dict.fromkeys(["page", "offset", "turn"], (0,)),
            **dict.fromkeys(["variable", "undeclare.name"], (variable.name,)),
            **dict.fromkeys(["compare.choose.name", "restore.name", "unpin.name", "compare.rename.name"], pins),
            **dict.fromkeys(["change.text", "remove.text", "load_witness.text", "inspect.text"], listed),
            "make_change.text": listed,
            "showing": [True, True, False],
            "folder": [str(self.folder)],
            "what": [what],
            "path": saved.get(what, ["out.csv", "lawn.csv"]),
            "open.path": [*files, ["survey.csv", "lawn.json"], "absent.csv"],
            "upload.name": ["sent.csv"],
            "piece": [b"a,b\n0,1\n"],
            "recover.name": [None, *copies],
            "write_text.text": ["# A lesson", "Tick, then *train*."],
            "previous": ["none"],
            "example.name": ["lawn", "mixture", "rainbow", "asia"],
            "style": ["sums", "psdd"],
            "how": ["swap"],
            "nodes": [[1]],
            "reshape.text": [(self.bench.vtree_facts or {}).get("text", "")],
            "vtree.set_text.text": [str(wb.Vtree.left_linear(variables)), "(P, Q)"],
            "preset.name": ["balanced", "right-linear", "matching"],
            "make.kind": ["factorised", "naive Bayes"],
            "dataset.name": ["berkeley"],
            "column": [column],
            "set_kind.kind": ["auto", "labels", "numbers", "unused"],
            "relabel.value": [str(frame[column].iloc[0])],
            "to": ["other", "", "best"],
            **dict.fromkeys(["bins", "read_cuts.text"], ("2", "3", "35.5, 45.5", "")),
            "filling": ["", "best", "draw"],
            "codes": ["-999", ""],
            "percent": [0, 20, 30],
            "viewer": ["viewer"],
            **dict.fromkeys(["across", "set_axes.up"], (f"P({name}={value})", "P(")),
            **dict.fromkeys(["go.x", "go.y"], (0.2,)),
            "draw.kind": ["probabilities", "audit"],
            "pictures.choose.option": ["group", "model"],
            "pictures.choose.value": [column, "circuit"],
            **dict.fromkeys(["width", "height"], (400,)),
            "changes": [{"on": True}, {"on": False}, {"hard": False}, {"weight": 7}],
            "constraints.add.text": [
                f"P({name}={value}) = 0.4",
                f"{name} _|_ {other_name}",
                *listed[:1],
                *about_numbers,
            ],
            "picker": ["Independence"],
            "fields": [{"left": [(variable.name, None)], "right": [(other.name, None)], "given": []}],
            "declare.text": ["P", "Q: low, high", "R: numeric(0, 1, 5)"],
            "edit.add.kind": ["sum", "product", "indicator", "Gaussian"],
            "value": [str(variable.values[-1])],
            "edit.rename.name": ["top", "left", ""],
            "weight": [0.25, 0.5],
            "edit.set_text.text": [f"# a remark\n{text}", text.replace(variable.name, "Renamed"), text[:-9]],
            "accept.text": self.bench.edit_offers or [],
            "weigh.value": [str(variable.values[0]), "inside"],
            "low": ["", "30"],
            "high": ["45.5", ""],
            "mode": ["observed", "done"],
            "parents": [[], [other.name]],
            "option": [option],
            "learn.choose.value": list(self.bench.learn_menus[option]),
            "set_method.value": ["lagrangian", "projected", "penalty", "rebuild"],
            "set_smoothing.value": [0.5, 1, 2],
        }
