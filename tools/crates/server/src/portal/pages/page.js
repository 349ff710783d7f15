// Changes the page in place, so that what is typed, the focus and the scroll all stay.
// The server draws everything, and decides what a click means.

// A browser stops at the root, and so asks for /patch.js.
import { patch } from "../../patch.js";

const PERIOD_MS = 1000;
const PATIENCE_MS = 10000;
const PAUSE_IN_TYPING_MS = 200;
/** The fields that a click in the lists fills in. */
const PICKED = ["symbols", "first", "last"];

/**
 * Brings `part` up to date, and gives the page that it came from. If that page has no such part,
 * as when a task has ended or the server asks for its token, this one is loaded again.
 * @param {Element} part
 * @param {string} address
 */
async function renew(part, address) {
  const lost = document.getElementById("lost");
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.headers.get("content-type")?.startsWith("text/html")) throw new Error();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    lost?.setAttribute("hidden", "");
    const next = page.getElementById(part.id);
    if (!next) {
      location.reload();
      return undefined;
    }
    // A new task moves the others down a row.
    const focused = document.activeElement?.id;
    patch(part, next);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    return page;
  } catch {
    lost?.removeAttribute("hidden");
    return undefined;
  }
}

/** @param {HTMLElement} part */
async function follow(part) {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, PERIOD_MS));
    if (!document.hidden) await renew(part, part.dataset.follow ?? "");
  }
}

/**
 * @param {ParentNode} page
 * @param {string} name
 */
function field(page, name) {
  return /** @type {HTMLInputElement} */ (page.querySelector(`input[name="${name}"]`));
}

/**
 * That of the page with `form` as it stands, without the defaults.
 * @param {HTMLFormElement} form
 * @param {string[][]} more
 */
function addressOf(form, more = []) {
  const inputs = Array.from(form.querySelectorAll("input")).filter((input) =>
    input.type === "radio" ? input.checked : input.value && input.value !== input.placeholder,
  );
  return `/?${new URLSearchParams([...inputs.map(({ name, value }) => [name, value]), ...more])}`;
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} lists
 * @param {HTMLElement} run
 */
function tend(form, lists, run) {
  // Each click builds on the one before, and Run on them all.
  let clicks = Promise.resolve();
  let pause = 0;
  // So that Back, a reload and signing in again all find the form as it was left.
  const remember = () => history.replaceState(null, "", addressOf(form));

  /** @param {string[][]} click */
  const show = (click) => {
    clearTimeout(pause);
    clicks = clicks.then(async () => {
      const sent = PICKED.map((name) => ({ name, value: field(form, name).value }));
      remember();
      const page = await renew(lists, addressOf(form, click));
      if (!page) return;
      for (const { name, value } of sent) {
        const [shown, next] = [field(form, name), field(page, name).value];
        if (shown.value === value && next !== value.trim()) shown.value = next;
      }
      remember();
    });
  };

  const forgetRefusal = () => {
    document.getElementById("refusal")?.classList.add("past");
    form.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  };

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const button = event.submitter;
    if (button instanceof HTMLButtonElement && button !== run) {
      show([[button.name, button.value]]);
    } else {
      clearTimeout(pause);
      clicks.then(() => {
        remember();
        form.submit();
      });
    }
  });
  form.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement)) return;
    const find = target.closest(".find")?.querySelector("button");
    if (!find) forgetRefusal();
    clearTimeout(pause);
    const click = find ? [[find.name, find.value]] : [];
    const changesLists = find || PICKED.includes(target.name);
    pause = setTimeout(() => (changesLists ? show(click) : remember()), PAUSE_IN_TYPING_MS);
  });
  form.addEventListener("change", remember);
  // By itself Enter would press the form's first button, whichever field it is in.
  form.addEventListener("keydown", (event) => {
    const { key, isComposing, target } = event;
    if (key !== "Enter" || isComposing || !(target instanceof HTMLInputElement)) return;
    event.preventDefault();
    form.requestSubmit(target.closest(".find")?.querySelector("button") ?? run);
  });
}

const form = document.querySelector("form");
const [lists, run] = ["lists", "run"].map((id) => document.getElementById(id));
if (form && lists && run) tend(form, lists, run);
const followed = document.querySelector("[data-follow]");
if (followed instanceof HTMLElement) follow(followed);
