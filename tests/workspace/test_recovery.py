def test_unsaved_work_is_offered_once_its_view_has_gone(drive, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))

    def seen():
        driver = drive()
        driver.workspace.count_viewers(1)
        return driver

    first = seen()
    first.edit_panel.add("sum")
    first.wait()
    assert seen().bench.toolbar_recovery["count"] == 0
    first.workspace.count_viewers(-1)
    second = seen()
    second.toolbar_panel.recover()
    second.wait()
    assert second.workspace.document.draft == first.workspace.document.draft
    second.toolbar_panel.save("workbench", str(tmp_path / "kept.json"))
    second.wait()
    assert [path.name for path in tmp_path.rglob("*.json")] == ["kept.json"]
