// Keeps the parts of a page that are marked data-live current. Text fields lie outside them.

const EVERY_MS = 3000;
const PATIENCE_MS = 20000;

const toggle = document.getElementById("live");
const liveParts = (page) => [...page.querySelectorAll("[data-live]")];
const ids = (page) => liveParts(page).map((part) => part.id).join();
let isPaused = false;

function show(state, why = "Pause or resume refreshing") {
  toggle.dataset.state = state;
  toggle.textContent = state;
  toggle.title = why;
}

// A part that holds the focus or a selection waits, so that nothing changes under a reader's hands.
function isInUse(part) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && selection.containsNode(part, true);
  return isSelected || part.querySelector(":focus, :active") !== null;
}

async function refresh() {
  // Not location.href, since fetch refuses an address that holds a password.
  const address = location.origin + location.pathname + location.search;
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (isPaused) return;
  if (ids(fresh) === ids(document)) {
    for (const part of liveParts(document)) {
      const next = fresh.getElementById(part.id);
      if (!part.isEqualNode(next) && !isInUse(part)) {
        part.className = next.className;
        part.replaceChildren(...next.childNodes);
      }
    }
  } else if (response.ok) {
    // The page was waiting, for the database or for POMs, and now has other parts.
    document.title = fresh.title;
    document.querySelector("main").replaceWith(fresh.querySelector("main"));
  }
  if (response.ok) show("Live");
  else show("Offline", fresh.querySelector(".notice")?.textContent);
}

async function keepCurrent() {
  let took = 0;
  while (liveParts(document).length) {
    // A slow page, such as one with thousands of versions, is asked for less often.
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS + Math.min(5 * took, PATIENCE_MS)));
    if (isPaused || document.hidden) continue;
    const began = performance.now();
    await refresh().catch(() => show("Offline", "The server does not answer."));
    took = performance.now() - began;
  }
  toggle.hidden = true;
}

if (liveParts(document).length) {
  toggle.hidden = false;
  toggle.addEventListener("click", () => {
    isPaused = !isPaused;
    show(isPaused ? "Frozen" : "Live");
  });
  show("Live");
  keepCurrent();
}

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    document.getElementById("q").focus();
  }
});
