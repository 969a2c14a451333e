"""What the screen says while kernels compile."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

# A compiler that takes as long as the test wants.
COMPILE = """import threading
from workbench.engine import arrays
def nothing(): pass
slow, done = arrays.kernel(nothing), threading.Event()
slow.compile = lambda types: done.wait(60) and nothing
threading.Thread(target=slow).start()"""


def test_the_screen_gives_the_reason_for_as_long_as_a_kernel_compiles(lab, photograph):
    lab.open(["import workbench as wb\nbench = wb.Workbench()\nbench", COMPILE])
    output = lab.run_cell(0)
    expect(output.get_by_role("button", name="Train", exact=True)).to_be_visible()
    lab.run_cell(1)
    expect(output.locator(".wb-wait")).to_contain_text("compiling its inner loops")
    photograph("compiling", output)
    lab.evaluate("done.set()")
    expect(output.locator(".wb-wait")).to_be_hidden()
