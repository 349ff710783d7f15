// Fetches the page again each second, and says so if it cannot. The server draws everything.

const PERIOD_MS = 1000;
const PATIENCE_MS = 5000;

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
function patch(shown, next) {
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

async function refresh() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
    // A service that has been restarted asks for its token again.
    if (response.status === 401) location.reload();
    const next = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok || !next.getElementById("lost")) throw new Error("it is not the page");
    patch(document.body, next.body);
    document.title = next.title;
  } catch {
    document.getElementById("lost")?.removeAttribute("hidden");
    document.title = "Lost the service";
  }
  setTimeout(refresh, PERIOD_MS);
}

setTimeout(refresh, PERIOD_MS);
