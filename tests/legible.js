// browser.py runs `faults` in a page. It gives a line for each thing that a reader could not read.

const MIN_TEXT_PX = 12;
const MIN_CONTRAST = 4.5;
/** Boxes may share this much, since a line's box is larger than its letters. */
const SLACK_PX = 2;

/** @typedef {{ text: string, element: Element, box: DOMRect }} Line */

/**
 * Each line of text that is drawn.
 * @returns {Line[]}
 */
function lines() {
  const found = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const [text, element] = [node.textContent?.trim(), node.parentElement];
    if (!text || !element?.checkVisibility()) continue;
    range.selectNode(node);
    for (const box of range.getClientRects()) found.push({ text, element, box });
  }
  return found;
}

/**
 * What `color` comes to on top of `under`, as red, green and blue.
 * @param {string} color
 * @param {number[]} under
 */
function blend(color, under) {
  const [red, green, blue, alpha = 1] = (color.match(/[\d.]+/g) ?? []).map(Number);
  return [red, green, blue].map((value, nth) => alpha * value + (1 - alpha) * under[nth]);
}

/**
 * @param {Element | null} element
 * @returns {number[]}
 */
function background(element) {
  if (!element) return [255, 255, 255];
  return blend(getComputedStyle(element).backgroundColor, background(element.parentElement));
}

/**
 * As the Web Content Accessibility Guidelines define it.
 * @param {number[]} color
 */
function luminance(color) {
  const [red, green, blue] = color
    .map((value) => value / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** @param {Element} element */
function contrast(element) {
  const under = background(element);
  const both = [under, blend(getComputedStyle(element).color, under)].map(luminance);
  return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
}

/**
 * @param {DOMRect} a
 * @param {DOMRect} b
 */
function overlap(a, b) {
  const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
  return across > 0.5 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > SLACK_PX;
}

/** @param {Line[]} all */
function* textFaults(all) {
  for (const { text, element, box } of all) {
    const size = Number.parseFloat(getComputedStyle(element).fontSize);
    if (
      size < MIN_TEXT_PX ||
      Math.min(box.height, element.closest(".turned") ? box.width : 99) < 11
    )
      yield `too small: ${text}`;
    if (contrast(element) < MIN_CONTRAST) yield `too faint: ${text}`;
    const frame = (element.closest("td, th, figure") ?? document.body).getBoundingClientRect();
    if (box.left < frame.left - SLACK_PX || box.right > frame.right + SLACK_PX)
      yield `sticks out: ${text}`;
  }
}

/** @param {Line[]} all */
function* overlaps(all) {
  // What a table has scrolled out of view lies over nothing, and a value that is read off may.
  const flat = all.filter((line) => !line.element.closest(".table, .values"));
  flat.sort((a, b) => a.box.top - b.box.top);
  for (const [nth, line] of flat.entries()) {
    for (let next = nth + 1; flat[next]?.box.top < line.box.bottom; next++) {
      if (overlap(line.box, flat[next].box)) yield `overlap: ${line.text} and ${flat[next].text}`;
    }
  }
}

function* chartFaults() {
  for (const chart of document.querySelectorAll(".chart")) {
    if (!chart.checkVisibility()) continue;
    const title = chart.previousElementSibling?.textContent;
    const shown = (/** @type {string} */ selector) =>
      [...chart.querySelectorAll(selector)].filter((it) => it.checkVisibility() && it.textContent);
    const hasNames = !chart.querySelector(".ruled");
    if (!shown(".y-unit").length || !(hasNames || shown(".x-unit").length))
      yield `an axis has no unit: ${title}`;
    if (shown(".y-labels span").length < 2 || !shown(".x-labels span").length)
      yield `an axis has too few labels: ${title}`;
  }
}

function* tableFaults() {
  for (const table of document.querySelectorAll(".table")) {
    const key = table.querySelector(".key") ?? table.querySelector("tr > *");
    if (!key || !table.checkVisibility() || table.scrollWidth <= table.clientWidth) continue;
    table.scrollLeft = table.scrollWidth;
    const [frame, box] = [table, key].map((it) => it.getBoundingClientRect());
    if (box.left < frame.left - SLACK_PX || box.width > 0.6 * frame.width)
      yield `a table's key leaves the view, or fills it: ${table.textContent?.slice(0, 60)}`;
    table.scrollLeft = 0;
  }
}

/** @param {boolean} isDark */
export function faults(isDark) {
  const [all, { scrollWidth, clientWidth }] = [lines(), document.documentElement];
  const found = [...textFaults(all), ...overlaps(all), ...chartFaults(), ...tableFaults()];
  if (scrollWidth > clientWidth) found.push(`it takes ${scrollWidth} pixels of ${clientWidth}`);
  if (luminance(background(document.body)) < 0.5 !== isDark) found.push("it ignores the scheme");
  return [...new Set(found)];
}
