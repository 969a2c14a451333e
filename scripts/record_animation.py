"""Record the README's animation from the real screen, in JupyterLab in Chromium.

Usage: ./run python -m scripts.record_animation
"""

import io
from pathlib import Path
from typing import Literal

from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import Locator

from benchmarks.screen import first_view, open_lab
from tests.browser.lab import PATIENCE_SECONDS, Lab

TARGET = Path(__file__).parents[1] / "docs" / "images" / "tour.gif"
BERKELEY = "import workbench as wb\nbench = wb.Workbench()\nbench"
NUMBERS = """ill, age = wb.Variable("ill"), wb.Numeric("age", [20, 40, 60, 80], whole=True)
dose = wb.Numeric("dose")
sick, well = ill * age([0.1, 0.3, 0.6]) * dose.normal(6, 1), ~ill * age([0.5, 0.4, 0.1]) * dose.normal(3, 1)
patients = 0.25 * sick + 0.75 * well
bench = wb.Workbench(patients, patients.sample(500), show="query")
bench"""
_CAPTION_HEIGHT = 34
_ARROW = [(0, 0), (0, 17), (4, 13), (7, 20), (10, 19), (7, 12), (12, 12)]
_GLIDE_FRAMES, _GLIDE_MILLISECONDS = 9, 40


class Film:
    """Each frame waits until the screen is at rest, so the result does not depend on the computer's speed."""

    def __init__(self, lab: Lab) -> None:
        self.lab, self.caption = lab, ""
        self.frames: list[tuple[Image.Image, int]] = []
        self._pointer = (470.0, 330.0)
        self._font = ImageFont.truetype(findfont("DejaVu Sans:bold"), 16)

    def open(self, cell: int) -> None:
        self.screen = first_view(self.lab, cell)[0]
        self.screen.scroll_into_view_if_needed()

    def shoot(self, milliseconds: int) -> None:
        self.lab.page.mouse.move(0, 0)
        # What the page shows can ask the kernel for more, as when a picture learns its size.
        for _ in range(2):
            self.lab.evaluate("bench._workspace.wait(timeout=300)")
            self.lab.page.wait_for_timeout(300)
        self._still = Image.open(io.BytesIO(self.screen.screenshot(animations="disabled"))).convert("RGB")
        self._add(milliseconds)

    def click(self, control: Locator, milliseconds: int) -> None:
        box, corner, (x, y) = control.bounding_box(), self.screen.bounding_box(), self._pointer
        assert box
        assert corner
        across, down = box["x"] + box["width"] / 2 - corner["x"] - x, box["y"] + box["height"] / 2 - corner["y"] - y
        for frame in range(1, _GLIDE_FRAMES + 1 if abs(across) + abs(down) > 1 else 0):
            share = 1 - (1 - frame / _GLIDE_FRAMES) ** 2
            self._pointer = x + share * across, y + share * down
            self._add(_GLIDE_MILLISECONDS if frame < _GLIDE_FRAMES else 200)
        control.click()
        control.blur()
        self.shoot(milliseconds)

    def press(self, name: str, milliseconds: int, role: Literal["button", "checkbox", "tab"] = "button") -> None:
        self.click(self.screen.get_by_role(role, name=name, exact=True).filter(visible=True), milliseconds)

    def _add(self, milliseconds: int) -> None:
        (width, height), (x, y) = self._still.size, self._pointer
        frame = Image.new("RGB", (width, height + _CAPTION_HEIGHT), "#1c2733")
        frame.paste(self._still)
        pen = ImageDraw.Draw(frame)
        pen.text((width / 2, height + _CAPTION_HEIGHT / 2), self.caption, "white", self._font, "mm")
        pen.polygon([(x + right, y + down) for right, down in _ARROW], "#222", "white")
        self.frames.append((frame, milliseconds))

    def save(self, path: Path) -> None:
        """With one palette for all, each frame holds only what has changed."""
        width, height = self.frames[0][0].size
        tops = range(0, height * len(self.frames), height)
        strip = Image.new("RGB", (width, tops.stop))
        for top, (frame, _) in zip(tops, self.frames, strict=True):
            strip.paste(frame, (0, top))
        strip = strip.quantize(255)
        first, *rest = (strip.crop((0, top, width, top + height)) for top in tops)
        first.save(path, save_all=True, append_images=rest, duration=[time for _, time in self.frames], loop=0)


def tour(film: Film) -> None:
    film.open(0)
    film.caption = "Tick a constraint, and watch training enforce it"
    film.shoot(1200)
    film.press("admit _|_ gender", 900, "checkbox")
    while film.screen.locator(".wb-training .wb-status").get_attribute("data-phase") != "finished":
        film.press("Step", 170)
    film.shoot(2000)
    film.caption = "See what it changes, and what it costs"
    film.press("Pictures", 2400, "tab")
    film.press("Tetrahedron", 2400)
    film.open(1)
    film.caption = "Ask exact questions, about numbers too"
    film.shoot(1200)
    film.click(film.screen.get_by_label("ill=1", exact=True), 2000)
    film.click(film.screen.get_by_label("ill=0", exact=True), 2400)


def main() -> None:
    with open_lab() as lab:
        lab.page.set_default_timeout(1000 * PATIENCE_SECONDS)
        lab.open([BERKELEY, NUMBERS])
        tour(film := Film(lab))
    film.save(TARGET)


if __name__ == "__main__":
    main()
