// What is cut or covered on a screen, in words. The browser tests evaluate this function on the screen's element.
(screen) => {
  const faults = [];
  const name = (part) => `${part.className} "${(part.ariaLabel ?? part.textContent).slice(0, 40)}"`;
  const hasText = (part) => [...part.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const shown = [...screen.querySelectorAll(":not(svg, svg *, option)")].filter(
    (part) => part.checkVisibility({ visibilityProperty: true }) && part.getBoundingClientRect().width,
  );

  /** The part of a box that its ancestors let show. What can be scrolled to is not cut. */
  function visiblePart(part) {
    let { left, right, top, bottom } = part.getBoundingClientRect();
    let [scrollsAcross, scrollsDown] = [false, false];
    for (let outer = part.parentElement; screen.contains(outer); outer = outer.parentElement) {
      const { overflowX, overflowY } = getComputedStyle(outer);
      if (overflowX === "visible" && !outer.matches(".wb, .wb-region, .wb-under, .wb-drawer")) continue;
      const box = outer.getBoundingClientRect();
      scrollsAcross ||= overflowX === "auto" && outer.matches(".wb-preview, .wb-equations");
      scrollsDown ||= overflowY === "auto" && outer !== screen;
      if (!scrollsAcross && (left < box.left - 1.5 || right > box.right + 1.5))
        faults.push(`cut across: ${name(part)}`);
      if (!scrollsDown && (top < box.top - 1.5 || bottom > box.bottom + 1.5)) faults.push(`cut down: ${name(part)}`);
      [left, right] = [Math.max(left, box.left), Math.min(right, box.right)];
      [top, bottom] = [Math.max(top, box.top), Math.min(bottom, box.bottom)];
    }
    return { left, right, top, bottom };
  }

  for (const part of shown) {
    const control = part.matches("button, select, input, textarea, summary");
    if (!control && !hasText(part)) continue;
    const { left, right, top, bottom } = visiblePart(part);
    const style = getComputedStyle(part);
    // A list of the user's values may be shortened, since it opens to show them all.
    const shortened = part.scrollWidth > part.clientWidth + 1 && ["hidden", "clip"].includes(style.overflowX);
    if (shortened && !part.matches("input, summary")) faults.push(`shortened: ${name(part)}`);
    if (Math.min(bottom - top, right - left) < 10 || style.pointerEvents === "none" || style.display === "inline")
      continue;
    for (const x of [left + 4, (left + right) / 2, right - 4]) {
      const above = document.elementFromPoint(x, (top + bottom) / 2);
      const covered = above && !part.contains(above) && !above.contains(part) && !above.matches(".wb-divider");
      if (covered) faults.push(`covered: ${name(part)} by ${name(above)}`);
    }
  }
  const raw =
    shown
      .filter(hasText)
      .map((part) => part.textContent)
      .join(" ")
      .match(/\b(None|null|undefined|NaN)\b|\d\.\d*(0{9}|9{9})\d+/g) ?? [];
  return [...new Set([...faults, ...raw.map((text) => `raw value: ${text}`)])];
};
