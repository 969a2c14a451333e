"""The `workbench` command."""

import argparse
import importlib.util
import json
import os
import secrets
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from workbench import __version__
from workbench.atomic import write_atomically
from workbench.engine.errors import WorkbenchError
from workbench.files.shipped import shipped
from workbench.papers.names import EXHIBITS

FIRST_NOTEBOOK = "00-start-here.ipynb"
_DEFAULT_FOLDER = "workbench-notebooks"
# For a page that crashed, or was left before it had loaded. A kernel with a page connected is never culled.
_CULLING = ("--MappingKernelManager.cull_idle_timeout=60", "--MappingKernelManager.cull_interval=10")


def copy_notebooks(folder: Path) -> None:
    _copy_missing(shipped("notebooks"), folder)


def _copy_missing(source: Path, folder: Path) -> None:
    """Add the files that the folder lacks. Those it has may hold the user's work."""
    for original in sorted(source.rglob("*")):
        relative = original.relative_to(source)
        target = folder / relative
        hidden = any(part.startswith((".", "__")) for part in relative.parts)
        if original.is_file() and not hidden and not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, original.read_bytes())


def _use_own_kernel(scratch: Path) -> None:
    """Any other kernel called python3 would lack this package."""
    from ipykernel.kernelspec import write_kernel_spec

    write_kernel_spec(scratch / "kernels" / "python3")
    for variable in ("JUPYTER_PATH", "JUPYTER_CONFIG_PATH"):
        os.environ[variable] = os.pathsep.join(filter(None, [str(scratch), os.environ.get(variable)]))


def _configure_jupyter(scratch: Path, folder: Path) -> None:
    """Settings for this run alone. They rank above the user's Jupyter files and below the command line."""
    settings = {
        "jupyter_server_config.json": {"ServerApp": {"ip": "127.0.0.1", "allow_root": True, "root_dir": str(folder)}},
        "jupyter_lab_config.json": {"LabApp": {"default_url": f"/lab/tree/{FIRST_NOTEBOOK}"}},
        "labconfig/page_config.json": {"disabledExtensions": {"@jupyterlab/apputils-extension:announcements": True}},
    }
    for name, content in settings.items():
        (scratch / name).parent.mkdir(exist_ok=True)
        (scratch / name).write_text(json.dumps(content))
    _use_own_kernel(scratch)


def _lab(folder: Path, jupyter_options: list[str]) -> None:
    try:
        copy_notebooks(folder)
        # The lessons link to ../docs. JupyterLab never climbs above its root, so it looks here.
        _copy_missing(shipped("docs"), folder / "docs")
    except OSError as error:
        sys.exit(f"workbench: cannot put the notebooks in {folder} ({error.strerror}). Name another folder.")
    with tempfile.TemporaryDirectory(prefix="workbench-") as scratch:
        _configure_jupyter(Path(scratch), folder)
        from jupyterlab.labapp import LabApp

        LabApp.launch_instance(jupyter_options)


def _opening_call(file: str) -> str:
    """The file is read here first, so that any fault in it is reported in the terminal."""
    from workbench.engine.graph.vtree import Vtree
    from workbench.files.formats import holds_model
    from workbench.files.source import Source
    from workbench.files.tables.reading import read_table
    from workbench.workspace.document import Document
    from workbench.workspace.storage.documents import read_file

    if not holds_model(Source(file)):
        read_table(file)
        return f"wb.Workbench(table=wb.read_table({file!r}))"
    if isinstance(found := read_file(file), Vtree):
        raise WorkbenchError(f"{file} is a vtree. Give a saved workbench, a circuit or a table.")
    return f"wb.load({file!r})" if isinstance(found, Document) else f"wb.Workbench(wb.load({file!r}))"


def _voila() -> Any:
    from voila.app import Voila

    class App(Voila):  # type: ignore[misc]
        def init_settings(self) -> Any:
            self.voila_configuration.prelaunch_hook = _give_xsrf_cookie
            return super().init_settings()

    return App


def _give_xsrf_cookie(request: Any, **_: Any) -> None:
    """A closing page needs it to have its kernel shut down. Tornado sets the cookie when the token is first read."""
    request.xsrf_token  # noqa: B018


def _app(file: str | None, voila_options: list[str]) -> None:
    if importlib.util.find_spec("voila") is None:
        sys.exit("workbench: the app needs Voilà. Install the `app` extra, or run: pip install voila")
    import nbformat

    code = f"import os\nos.chdir({os.getcwd()!r})\nos.environ['JPY_SESSION_NAME'] = os.getcwd()\n"
    code += f"os.environ['WORKBENCH_APP'] = {secrets.token_hex(8)!r}\n"
    code += f"import workbench as wb\n{'wb.Workbench()' if file is None else _opening_call(file)}"
    with tempfile.TemporaryDirectory(prefix="workbench-") as scratch:
        _use_own_kernel(Path(scratch))
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(notebook, path := Path(scratch) / "circuit-workbench.ipynb")
        # The page can read and write the user's files, so it asks for a token as JupyterLab does.
        _voila().launch_instance([str(path), "--Voila.ip=127.0.0.1", "--token", *_CULLING, *voila_options])


def _site(sources: Sequence[str], out: str) -> None:
    from workbench.panels.handout.site import build_site

    with tempfile.TemporaryDirectory(prefix="workbench-") as scratch:
        _use_own_kernel(Path(scratch))
        # Lessons write files beside themselves, so the course is run from a copy.
        if not sources:
            copy_notebooks(course := Path(scratch) / "course")
            sources = [str(course)]
        paths = [Path(source).expanduser() for source in sources]
        notebooks = [each for path in paths for each in (sorted(path.glob("*.ipynb")) if path.is_dir() else [path])]
        if not notebooks:
            raise WorkbenchError(f"There is no notebook in {' or '.join(sources)}.")
        for page in build_site(notebooks, Path(out).expanduser()):
            print(f"Wrote {page}", flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="workbench",
        description="Draw, load, constrain and train probabilistic circuits in JupyterLab.",
        epilog="Start with: workbench lab",
    )
    parser.add_argument("--version", action="version", version=f"circuit-workbench {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands")
    lab = commands.add_parser(
        "lab",
        help="open the notebooks in JupyterLab",
        usage="workbench lab [DIR] [JUPYTERLAB OPTIONS]",
        description="Copy the lessons and the manual to DIR, keeping any that are there, and open the first lesson.",
        epilog="Other options go to JupyterLab, such as --no-browser or --port 8890.",
        allow_abbrev=False,
    )
    lab.add_argument("folder", metavar="DIR", help=f"where your notebooks live (default: {_DEFAULT_FOLDER})")
    app = commands.add_parser(
        "app",
        help="serve the screen alone, through Voilà",
        usage="workbench app [FILE] [VOILA OPTIONS]",
        epilog="Other options go to Voilà, such as --no-browser or --port 8890.",
        allow_abbrev=False,
    )
    app.add_argument("file", metavar="FILE", help="a saved workbench, a circuit or a table to open")
    site = commands.add_parser(
        "site",
        help="build the course as web pages that need no installation",
        description="Run notebooks and write each as a page, with its workbenches recorded, and an index.",
    )
    site.add_argument("notebooks", metavar="NOTEBOOK", nargs="*", help="notebooks or folders (default: the course)")
    site.add_argument("--out", metavar="DIR", default="workbench-site", help="where to write (default: %(default)s)")
    papers = commands.add_parser(
        "reproduce",
        help="make both papers' figures, tables and a report",
        description="Reproduce both papers. An interrupted run carries on when given the same folder.",
        epilog=f"The exhibits are {', '.join(EXHIBITS)}. The last is made only on request.",
    )
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "NAME"}
    papers.add_argument("--out", metavar="DIR", default="reproduction", help="where to write (default: %(default)s)")
    papers.add_argument("--quick", action="store_true", help="three small data sets, in about a minute")
    papers.add_argument("--only", "--figure", **several, help="make just these exhibits")
    papers.add_argument("--dataset", dest="datasets", **several, help="run just these data sets, such as iris")
    papers.add_argument(
        "--data", metavar="DIR", help="a folder with your own copies, such as iris.csv with a column called class"
    )
    papers.add_argument("--jobs", type=int, metavar="N", help="how many processes to use (default: one for each core)")
    papers.add_argument("--seed", type=int, default=0, metavar="N", help="for the folds and the learners (default: 0)")
    return parser


def _reproduce(options: dict[str, Any]) -> None:
    from workbench.papers.reproduction import reproduce

    try:
        made = reproduce(**options)
        print(*made.notes, f"The report is {made.report}", sep="\n")
    except KeyboardInterrupt:
        print("workbench: interrupted. Run the same command to carry on.", file=sys.stderr)
        sys.exit(130)


def main(arguments: Sequence[str] | None = None) -> None:
    words, parser = list(sys.argv[1:] if arguments is None else arguments), _parser()
    # DIR or FILE comes first or not at all, so that the value in `--port 8890` is not taken for it.
    if words[:1] in (["lab"], ["app"]) and (len(words) == 1 or words[1].startswith("-")):
        words.insert(1, _DEFAULT_FOLDER if words[0] == "lab" else "")
    options, others = parser.parse_known_args(words)
    if options.command is None:
        parser.print_help()
        sys.exit(2 if others else 0)
    try:
        if options.command == "lab":
            _lab(Path(options.folder).expanduser().resolve(), others)
        elif options.command == "app":
            _app(options.file or None, others)
        elif options.command == "site":
            _site(parser.parse_args(words).notebooks, options.out)
        else:
            _reproduce({name: value for name, value in vars(parser.parse_args(words)).items() if name != "command"})
    except WorkbenchError as error:
        sys.exit(f"workbench: {error}")
