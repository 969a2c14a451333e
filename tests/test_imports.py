"""No modules import each other in a circle, not even from inside a function."""

import grimp
import networkx as nx


def circles(package):
    """Each group of modules that can all reach one another by their imports."""
    modules = grimp.build_graph(package, cache_dir=None)
    imports = nx.DiGraph({module: modules.find_modules_directly_imported_by(module) for module in modules.modules})
    return [sorted(group) for group in nx.strongly_connected_components(imports) if len(group) > 1]


def test_no_modules_import_each_other_in_a_circle():
    assert circles("workbench") == []


def test_a_circle_closed_inside_a_function_is_found(tmp_path, monkeypatch):
    sources = {
        "__init__": "",
        "first": "from ring import second",
        "second": "from . import third",
        "third": "def late():\n    from ring import first",
        "outside": "from ring import first",
    }
    (tmp_path / "ring").mkdir()
    for name, source in sources.items():
        (tmp_path / "ring" / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    assert circles("ring") == [["ring.first", "ring.second", "ring.third"]]
