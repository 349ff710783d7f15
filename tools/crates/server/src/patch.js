// Changes a page in place, for the live page and the store's.

/**
 * Gives `shown` the attributes of `next`. Whether a fold is open is the reader's choice.
 * @param {Element} shown
 * @param {Element} next
 */
function copyAttributes(shown, next) {
  for (const name of new Set([...shown.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

/**
 * Makes `shown` like `next`. Nodes stay where they can, and with them the focus, what is typed,
 * and the value that was tapped. A link that leads elsewhere is another link.
 * @param {ChildNode} shown
 * @param {ChildNode} next
 */
export function patch(shown, next) {
  const areElements = shown instanceof Element && next instanceof Element;
  if (areElements && shown.nodeName === next.nodeName && shown.nodeName !== "A") {
    copyAttributes(shown, next);
  } else if (!shown.cloneNode().isEqualNode(next.cloneNode())) {
    shown.replaceWith(next);
    return;
  }
  const children = [...shown.childNodes];
  for (const child of [...next.childNodes]) {
    const old = children.shift();
    if (old) patch(old, child);
    else shown.appendChild(child);
  }
  for (const extra of children) extra.remove();
}
