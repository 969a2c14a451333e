"""Draws the pictures of docs/concepts.md and docs/audit.md.

Usage: ./run python scripts/draw_concepts.py
"""

from pathlib import Path

import workbench as wb

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    rain, wet = wb.variables("rain wet")
    rainbow, table = wb.example("rainbow"), wb.dataset("berkeley")
    run = wb.fit(wb.full_table(table), table, constraints=["admit _|_ gender"], smoothing=0)
    train, test = ((rows[["dept", "gender"]], rows["admit"]) for rows in wb.hold_out(table, 0.3))
    model = wb.CircuitClassifier().fit(*train)
    pictures = {
        "lawn": wb.draw(wb.example("lawn")),
        "not-smooth": wb.draw(0.3 * rain * wet(0.9) + 0.7 * ~rain),
        "not-decomposable": wb.draw(rain(0.3) * rain(0.6)),
        "mixture": wb.draw(wb.example("mixture")),
        "vtree": wb.draw(rainbow.vtree),
        "psdd": wb.draw(rainbow, style="boxes"),
        "before-and-after": wb.plot(run, kind="probabilities"),
        "price": wb.plot(run, kind="tradeoff"),
        "audit": wb.plot(model.audit(*test, "gender", positive="Admitted")),
        "allowed-gap": wb.plot(model.tradeoff(*test, "gender", train=train)),
    }
    for name, picture in pictures.items():
        wb.save(picture, IMAGES / f"concepts-{name}.png")


if __name__ == "__main__":
    main()
