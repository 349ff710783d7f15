// Fetches the page again each second, and says so if it cannot. The server draws everything.

// A browser stops at the root, and so asks for /patch.js.
import { patch } from "../../../patch.js";

const PERIOD_MS = 1000;
const PATIENCE_MS = 5000;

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
