"""Every action of every panel, in random order. WORKBENCH_WALKS sets how many walks are taken."""

import dataclasses
import os
import random

import pandas as pd
import pytest

import workbench as wb
from tests.workspace.random_user import RandomUser, actions_of, lay_out_files
from workbench.drafts.draft import Draft
from workbench.drafts.text import draft_text
from workbench.workspace.storage.documents import read_file
from workbench.workspace.undo import History

# What each action is for, so that it needs no notice.
ASKED_FOR = {
    "constraints.remove": {"constraint"},
    "compare.unpin": {"pin"},
    "toolbar.open": {"table", "held out"},
    "toolbar.drop_held_out": {"held out"},
    "data.hold_out": {"held out"},
    "data": {"correction"},
    "edit": {"drawing", "node name", "comment"},
    "edit.new": set(),
    "edit.accept": set(),
    "vtree.reshape": {"drawing"},
    "vtree.preset": {"drawing"},
    "vtree.set_text": {"drawing"},
}
OTHER_WORK = ("edit.new", "toolbar.example", "toolbar.open", "toolbar.recover")


def contents(subject):
    """Everything in a document as plain data, without the help of the code that saves it."""
    if isinstance(subject, wb.Circuit):
        return contents(Draft.of(subject)), subject.network and dict(subject.network.parents)
    if isinstance(subject, Draft):
        nodes = [
            dataclasses.replace(node, weights=tuple(round(w, 12) for w in node.weights))
            for node in subject.nodes.values()
        ]
        return draft_text(dataclasses.replace(subject, nodes=dict(zip(subject.nodes, nodes, strict=True)))), str(
            subject.vtree
        )
    if isinstance(subject, pd.DataFrame):
        return subject.to_csv(index=False)
    if dataclasses.is_dataclass(subject):
        fields = (field.name for field in dataclasses.fields(subject) if field.compare and field.name != "origin")
        return {name: contents(getattr(subject, name)) for name in fields}
    return [contents(part) for part in subject] if isinstance(subject, tuple | list) else subject


def dropped(before, after):
    """The user's work that is gone, by kind, with a word that a notice of it must have."""
    if len(after.constraints) < len(before.constraints) or before.work != after.work:
        gone = {entry.text for entry in before.constraints} - {entry.text for entry in after.constraints}
        between_examples = before.example and after.example
        yield from (("constraint", text) for text in gone if not between_examples or "= 0.4" in text)
    if len(after.pins) < len(before.pins):
        yield "pin", "pinned run"
    rows = [contents(side.table and side.table.source.frame) for side in (before, after)]
    if before.table and not before.example and rows[0] != rows[1]:
        yield "table", before.table.name
    if before.valid and not after.valid:
        yield "held out", "held-out"
    if {column.name for column in before.preparation.columns} - {column.name for column in after.preparation.columns}:
        yield "correction", "corrections"
    if before.draft and before.draft.nodes and (not after.draft or len(after.draft.nodes) < len(before.draft.nodes)):
        yield "drawing", "drawing"
    if before.comments and not after.comments:
        yield "comment", "comments"
    if before.name == after.name and not before.draft:
        if len(after.circuit.names) < len(before.circuit.names):
            yield "node name", "names"
        if before.circuit.network and not after.circuit.network:
            yield "arrows", "arrows"


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Walk:
    def __init__(self, driver, folder, checking, seed):
        self.driver, self.workspace, self.folder, self.checking = driver, driver.workspace, folder, checking
        self.user = RandomUser(driver, folder, random.Random(seed))
        # The workbench file that the user expects Save to replace without a question, for each piece of work.
        self.own_file = {}
        self.accepted = 0

    def press(self, panel, action):
        workspace, name = self.workspace, f"{panel.name}.{action}"
        arguments = self.user.arguments(panel, action)
        print(name, arguments)
        before, files = workspace.document, files_in(self.folder)
        kept, last = contents(before), workspace.past[-1] if workspace.past else None
        paused = workspace.training.run or workspace.learning.highlight
        workspace.give_notice("")
        try:
            reply = panel.action(action)(**arguments)
            self.accepted += 1
        except wb.WorkbenchError:
            reply = None
            assert workspace.document is before
        self.driver.wait()
        after = workspace.document
        self.check_files(name, arguments, before, files)
        if after is before:
            return
        if action not in ("undo", "redo"):
            edits = [revision is last for revision in reversed(workspace.past)] + [True]
            # Carrying on with a run belongs to the Undo step that began it.
            if edits.index(True) or not paused or panel.name not in ("training", "learn"):
                self.check_undo(edits.index(True), kept)
            notices = f"{workspace.notice} {reply.get('notice', '') if isinstance(reply, dict) else ''}"
            asked = ASKED_FOR.get(name, ASKED_FOR.get(panel.name, ()))
            assert [
                (kind, word) for kind, word in dropped(before, after) if kind not in asked and word not in notices
            ] == []
        if name in OTHER_WORK and after.work != before.work:
            assert after.work not in self.own_file
        wb.save(after, self.checking)
        assert contents(read_file(self.checking)) == contents(after)

    def check_undo(self, edits, expected):
        """On a twin, since a real Undo would also end the run that the next action may need."""
        twin = History(self.workspace.document)
        twin.past.extend(self.workspace.past)
        for _ in range(edits):
            twin.undo()
        assert contents(twin.document) == expected
        for _ in range(edits):
            twin.redo()
        assert twin.document is self.workspace.document

    def check_files(self, name, arguments, document, before):
        now = files_in(self.folder)
        changed = {file for file in before.keys() | now.keys() if before.get(file) != now.get(file)}
        if name != "toolbar.save":
            assert not changed
            return
        assert {file.split(".")[0] for file in changed} <= {arguments["path"].split(".")[0]}
        is_workbench = arguments["what"] == "workbench"
        for file in changed & before.keys():
            assert arguments["overwrite"] or (
                is_workbench and self.own_file.get(document.work, {}).get(file) == before[file]
            )
        if is_workbench:
            self.own_file.setdefault(document.work, {}).update({file: now[file] for file in changed})


@pytest.mark.parametrize("seed", range(int(os.environ.get("WORKBENCH_WALKS", "4"))))
@pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
def test_state_machine_loses_nothing(drive, tmp_path, caplog, seed):
    (folder := tmp_path / "files").mkdir()
    lay_out_files(folder)
    if seed % 2:
        driver = drive(table=wb.read_table(folder / "survey.csv"), constraints="P(age > 40) = 0.4")
    else:
        driver = drive()
        driver.toolbar_panel.example("lawn")
    driver.wait()
    walk, actions = Walk(driver, folder, tmp_path / "check.json", seed), actions_of(driver.bench._all)
    again = [pair for pair in actions if pair[1] in ("save", "open", "model_table", "train", "pin", "undo")]
    order = 2 * actions + 5 * again
    walk.user.rng.shuffle(order)
    if seed % 2:
        # Else the numbers would soon be replaced by an example.
        order.sort(key=lambda pair: pair[1] in ("example", "new", "open", "dataset", "recover", "make"))
    for panel, action in order:
        walk.press(panel, action)
        assert "Unexpected" not in caplog.text
    assert walk.accepted > len(order) / 2
