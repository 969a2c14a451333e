"""The Data tab, uploads and exports in JupyterLab."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_large_upload_is_corrected_modelled_and_exported(lab, photograph, tmp_path):
    rows = "".join(
        f"{20 + k % 500 / 10:.3f};{['no', 'yes', 'Y'][k % 3]};{'remark ' * 30}{k}\r\n".replace(".", ",")
        for k in range(235_000)
    )
    (tmp_path / "survey.csv").write_bytes(f"Survey\r\ngröße;smoker;notes\r\n{rows}".encode("cp1252"))
    assert (tmp_path / "survey.csv").stat().st_size > 50 * 10**6
    lab.open(["import workbench as wb\nbench = wb.Workbench()\nbench"])
    screen = lab.run_cell(0).locator(".wb")
    screen.get_by_role("tab", name="Data").click()
    screen.get_by_role("button", name="Open or upload…").click()
    screen.locator("input[type=file]").set_input_files(tmp_path / "survey.csv")
    expect(screen.get_by_role("dialog").get_by_role("alert")).to_contain_text("decimal=")
    photograph("open", screen)
    screen.get_by_label("Decimal").select_option("comma")
    screen.get_by_role("button", name="Load", exact=True).click()
    data = screen.locator(".wb-data")
    expect(data).to_contain_text("235,000 rows")
    expect(data.get_by_role("alert")).to_contain_text("no column for dept, gender, admit")
    photograph("data-raw", screen)

    data.get_by_label("Use notes").uncheck()
    expect(data).to_contain_text("2 of 3 columns")
    data.get_by_label("Bins of größe").select_option("3")
    expect(data.locator(".wb-preview")).to_contain_text("up to")
    data.locator("summary", has_text="Y, no, yes").click()
    data.get_by_label("smoker: Y", exact=True).fill("yes")
    data.get_by_label("smoker: Y", exact=True).press("Enter")
    expect(data.locator("summary").nth(1)).to_have_text("no, yes")
    data.get_by_label("Hold out %").fill("20")
    data.get_by_label("Hold out %").press("Enter")
    expect(data).to_contain_text("188,000 rows")
    screen.get_by_role("button", name="Make a circuit for this data").click()
    expect(data.get_by_role("alert")).to_be_hidden()
    photograph("data", screen)
    assert lab.evaluate("bench.circuit.prob('smoker=yes')") == pytest.approx(2 / 3, abs=0.01)

    screen.get_by_role("button", name="Export", exact=True).click()
    dialog = screen.get_by_role("dialog", name="Export")
    dialog.get_by_label("Format").select_option(".tikz")
    photograph("export", screen)
    with lab.page.expect_download() as download:
        dialog.get_by_role("button", name="Download").click()
    assert "smoker=yes" in download.value.path().read_text(encoding="utf-8")


def test_gaps_and_codes_can_be_named(lab, photograph, tmp_path):
    (tmp_path / "places.csv").write_text("zip,region\n02139,NA\n94110,EU\n94110,-9\n")
    lab.open(["import workbench as wb\nwb.Workbench(show='data')"])
    screen = lab.run_cell(0).locator(".wb")
    screen.get_by_role("button", name="Open or upload…").click()
    screen.get_by_text("How to read a table").click()
    screen.get_by_label("Marks of a gap").fill("?, -9")
    screen.get_by_label("Keep as spelt").fill("zip")
    screen.get_by_label("Path").fill(str(tmp_path / "places.csv"))
    photograph("open-options", screen)
    screen.get_by_role("button", name="Load", exact=True).click()
    expect(screen.locator(".wb-data summary")).to_have_text(["02139, 94110", "EU, NA · 1 missing"])


def test_cuts_are_read_back_before_they_apply_and_outlast_unticking(lab, photograph):
    table = (
        "pd.DataFrame({'pay': [f'${k * 1000:,}' for k in range(1, 100)] + ['-999'], 'sex': [*'FFFf', *'M' * 6] * 10})"
    )
    lab.open([f"import pandas as pd, workbench as wb\nbench = wb.Workbench(table={table}, show='data')\nbench"])
    data = lab.run_cell(0).locator(".wb-data")
    summary, cuts = data.locator("summary").first, data.get_by_label("Cut pay at")
    expect(summary).to_contain_text("-999 may be a gap")
    data.get_by_label("Bins of pay").select_option("5")
    expect(summary).to_contain_text("up to")
    summary.click()
    data.get_by_label("Missing codes of pay").fill("−999")
    data.get_by_label("Missing codes of pay").press("Enter")
    expect(summary).to_contain_text("1 missing")
    cuts.fill("30,000, 60,000")
    expect(data.locator(".wb-cuts")).to_contain_text("up to 30000 (30), 30000 to 60000 (30), over 60000 (39)")
    photograph("data-cuts", data)
    data.get_by_label("Missing codes of pay").fill("−999; 99000")
    data.get_by_label("Missing codes of pay").press("Enter")
    expect(summary).to_contain_text("2 missing")
    expect(cuts).to_have_value("30,000, 60,000")
    expect(data.locator(".wb-cuts")).to_contain_text("Not applied yet.")
    assert lab.evaluate("bench.table.pay.nunique()") == 5
    data.get_by_label("Apply the cuts of pay").click()
    expect(summary).to_contain_text("30000 to 60000")
    expect(data.locator(".wb-cuts")).not_to_contain_text("Not applied yet.")
    data.get_by_label("Use pay").uncheck()
    expect(summary).to_have_text("not used")
    data.get_by_label("Use pay").check()
    expect(summary).to_contain_text("30000 to 60000")
    data.get_by_label("Merge spellings of sex").click()
    expect(data.locator("summary").nth(1)).to_have_text("F, M")


def test_a_doubtful_amount_is_given_its_decimal_mark(lab, photograph):
    table = "pd.DataFrame({'rent': [f'1.{k} €' for k in range(100, 200)], 'old': [0, 1] * 50})"
    lab.open([f"import pandas as pd, workbench as wb\nbench = wb.Workbench(table={table}, show='data')\nbench"])
    data = lab.run_cell(0).locator(".wb-data")
    data.get_by_label("Use rent").check()
    data.get_by_label("Type of rent").select_option("decimal comma")
    expect(data.locator("summary").first).to_contain_text("1,100 to 1,199")
    photograph("data-decimal-comma", data)
