"""Names and values in a network's file: respelt where other programs need it, with a key in comments to undo that."""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from urllib.parse import quote, unquote

from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.errors import StructureError, listing, shorten

_LEARNED = "circuit-workbench: these arrows were learned, and are not causal"
_KEY = "circuit-workbench renamed "
_SIGNS = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "+": "_plus", "%": "_percent"}


class Labels:
    """What a file calls each variable and value. The two patterns say what may stay as it is."""

    def __init__(self, circuit: Circuit, name: str, value: str, *, fold_case: bool = False) -> None:
        texts = {v.name: list(map(str, v.values)) for v in circuit.variables}
        if alike := [own for own, values in texts.items() if len(set(values)) < len(values)]:
            raise StructureError(f"Two values of {alike[0]!r} are the same as text. Rename one, or save as .json.")
        self._causal = not circuit.network or circuit.network.causal
        self._taken = {text.lower() for text in itertools.chain(texts, *texts.values())}
        self._renamed: dict[str, str] = {}
        self._counts: dict[str, int] = {}
        firsts = {own.lower(): own for own in reversed(texts)}
        self.names = {
            own: own if re.fullmatch(name, own) and (firsts[own.lower()] == own or not fold_case) else self._new(own)
            for own in texts
        }
        self.values = {
            own: [text if re.fullmatch(value, text) else self._new(text) for text in values]
            for own, values in texts.items()
        }

    def _new(self, text: str) -> str:
        """A word that every format allows, and that stands for nothing else in the file."""
        if text not in self._renamed:
            spelt = re.sub(r"[<>]=?|[+%]", lambda sign: _SIGNS[sign[0]], re.sub(r"(?<!\w)-(?=\d)", "minus_", text))
            letters = unicodedata.normalize("NFKD", spelt).encode("ascii", "ignore").decode()
            # pgmpy takes `defaulted` or `table1` in a BIF file for a keyword and a number.
            words = re.findall(r"[A-Za-z0-9]+", re.sub(r"(table|default)(?=[\deE])", r"\1_", letters))
            word = stem = "_".join(words if words and words[0][0].isalpha() else ["x", *words])
            while word.lower() in self._taken:
                self._counts[stem] = self._counts.get(stem, 0) + 1
                word = f"{stem}_{self._counts[stem]}"
            self._taken.add(word.lower())
            self._renamed[text] = word
        return self._renamed[text]

    def comments(self) -> list[str]:
        """They are escaped as in a URL, since some programs look for keywords in comments too."""
        escaped = (quote(text, safe="", errors="backslashreplace").replace("-", "%2D") for text in self._renamed)
        key = [f"{_KEY}{text}:{word};" for text, word in zip(escaped, self._renamed.values(), strict=True)]
        return [_LEARNED] * (not self._causal) + key

    def losses(self) -> list[str]:
        pairs = [f"{shorten(text)!r} is renamed {shorten(word)}" for text, word in self._renamed.items()]
        return [f"some names and values as other programs will see them ({listing(pairs, 6)})"] * bool(pairs)


class Key:
    """What the comments of `Labels` say in a file's text."""

    def __init__(self, text: str) -> None:
        self.causal = _LEARNED not in text
        self._originals = {word: unquote(own) for own, word in re.findall(rf"{_KEY}([\w%.~]*):(\w+);", text)}

    def original(self, word: str) -> str:
        return self._originals.get(word, word)

    def variable(self, name: str, values: Sequence[str]) -> Variable:
        texts = list(map(self.original, values))
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text) for text in texts)
        return Variable(self.original(name), map(int, texts) if whole else texts)
