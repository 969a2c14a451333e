"""Reloading JupyterLab, restarting its kernel, and getting the work back."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_drawing import CELL, Board, restart
from tests.browser.test_story import PARITY, WITHIN_DEPARTMENTS

pytestmark = pytest.mark.browser

KERNELS = """async () => {
    const { kernels } = jupyterapp.serviceManager;
    await kernels.refreshRunning();
    return [...kernels.running()].map(({ id }) => id);
}"""
SAVED = "() => !jupyterapp.shell.currentWidget.context.model.dirty"


def tick(board, text):
    board.box(text).check()
    board.settle()


def test_a_reload_shows_the_same_workbench_though_the_notebook_was_not_saved_by_hand(lab):
    lab.open([CELL])
    board = Board(lab.run_cell(0))
    tick(board, PARITY)
    kernels = lab.page.evaluate(KERNELS)
    lab.page.wait_for_function(SAVED, timeout=30_000)
    lab.page.reload()
    expect(board.box(PARITY)).to_be_checked()
    board.press("Undo")
    expect(board.box(PARITY)).not_to_be_checked()
    assert lab.page.evaluate(KERNELS) == kernels


def test_with_autosave_off_the_notebook_is_left_alone_and_the_cell_offers_the_work(lab):
    lab.open([CELL])
    lab.command("docmanager:toggle-autosave")
    try:
        tick(Board(lab.run_cell(0)), PARITY)
        lab.page.on("dialog", lambda dialog: dialog.accept())
        lab.page.reload()
        lab.wait_for_kernel()
        expect(lab.page.locator(".jp-OutputArea-output")).to_have_count(0)
        board = Board(lab.run_cell(0))
        board.press("Recover")
        expect(board.box(PARITY)).to_be_checked()
    finally:
        lab.command("docmanager:toggle-autosave")


def test_each_cell_recovers_its_own_work_after_a_rename_and_a_restart(lab, photograph):
    lab.open([CELL, CELL])
    for number, text in enumerate([PARITY, WITHIN_DEPARTMENTS]):
        tick(Board(lab.run_cell(number)), text)
    lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.context.rename('renamed.ipynb') }")
    first = restart(lab)
    banner = first.root.locator(".wb-recovery")
    expect(banner).to_contain_text(f"{PARITY} ·")
    photograph("recovery-banner")
    first.press("Discard")
    expect(banner).to_be_hidden()
    first.press("Open")
    first.root.get_by_text("Copies of unsaved work (2)").click()
    photograph("recovery-list")
    first.root.locator(".wb-copies button", has_text=f"{PARITY} ·").click()
    expect(first.box(PARITY)).to_be_checked()
    second = Board(lab.run_cell(1))
    second.press("Recover")
    expect(second.box(WITHIN_DEPARTMENTS)).to_be_checked()
    expect(second.box(PARITY)).not_to_be_checked()
