def test_a_panel_alone_follows_its_own_workbench_only(drive):
    first, second = drive(), drive()
    alone = first.bench.panel("constraints")
    first.constraints_panel.remove("admit _|_ gender")
    assert len(alone.constraints_entries) == 1
    assert len(second.bench.constraints_entries) == 2
