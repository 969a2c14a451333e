"""Users' text, made to print as it is in LaTeX."""

from workbench.views.dot import printable

_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "<": "textless", ">": "textgreater"}
_WORDS |= {"|": "textbar", '"': "textquotedbl", "…": "ldots", "`": "textasciigrave", "'": "textquotesingle"}
_SIGNS = {"¬": r"\neg", "×": r"\times", "θ": r"\theta", "⊥": r"\perp", "⊤": r"\top", "−": "-", "±": r"\pm"}
_SIGNS |= {"≤": r"\leq", "≥": r"\geq", "·": r"\cdot", "∧": r"\wedge", "∨": r"\vee"}
_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {mark: f"\\{word}{{}}" for mark, word in _WORDS.items()}
    | {mark: f"${sign}$" for mark, sign in _SIGNS.items()}
    # Braces keep these from forming ligatures, or being taken for an option of the command before.
    | {mark: f"{{{mark}}}" for mark in "[]-*"}
    | {"\N{REPLACEMENT CHARACTER}": "?"}
)


def latex_text(text: object) -> str:
    return printable(str(text)).translate(_ESCAPES)
