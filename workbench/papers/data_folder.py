"""The data for a reproduction: the user's own copies if a folder is given, else the shipped ones."""

from pathlib import Path

import pandas as pd

import workbench as wb
from workbench.engine.errors import WorkbenchError
from workbench.files.datasets import DATASETS, with_codes_as_labels
from workbench.files.source import without_gz
from workbench.files.tables.reading import TABLE_EXTENSIONS
from workbench.papers.protocols import CLASS, FOLDS

_OTHER_NAMES = {"adult": "adult.train", "adult-test": "adult.test", "nltcs": "nltcs.train", "nltcs-test": "nltcs.test"}


class DataFolder:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        # The data sets that were read from the folder.
        self.own: dict[str, str] = {}
        if folder is not None and not folder.is_dir():
            raise WorkbenchError(f"There is no folder {folder}. Give one with files such as iris.csv.")

    def _file(self, name: str) -> Path | None:
        if self._folder is None:
            return None
        stems = (name.lower(), _OTHER_NAMES.get(name))
        for path in [*sorted(self._folder.glob("*")), *sorted(self._folder.glob("*/*"))]:
            plain = without_gz(path)
            if plain.stem.lower() in stems and plain.suffix.lower() in TABLE_EXTENSIONS:
                return path
        return None

    def has(self, name: str) -> bool:
        return name in DATASETS or self._file(name) is not None

    def table(self, name: str) -> pd.DataFrame:
        if (path := self._file(name)) is None:
            return wb.dataset(name)
        self.own[name] = path.name
        return with_codes_as_labels(name, wb.read_table(path))

    def benchmark(self, name: str) -> pd.DataFrame:
        """With the class last. It is the column called class, if there is one."""
        table = self.table(name)
        table = table[sorted(table, key=lambda column: str(column).lower() == CLASS)]
        counts = table.dropna().iloc[:, -1].value_counts()
        if table.shape[1] < 2 or not 2 <= len(counts) <= 50 or counts.sum() < 4 * FOLDS or counts.max() < FOLDS:
            raise WorkbenchError(
                f"{self.own.get(name, name)} needs features, a class with 2 to 50 values (in a column called class, or "
                f"else the last), and at least {4 * FOLDS} complete rows. Correct the file, or leave it out."
            )
        return table
