// Keeps a page fresh: fetches it again, swaps the parts that differ, and follows the log.
"use strict";

const byId = (id) => document.getElementById(id);
const scrollers = (part) => [part, ...part.querySelectorAll(".scroll")];

function swap(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const places = scrollers(part).map((it) => [it.scrollLeft, it.scrollTop]);
  part.hidden = fresh.hidden;
  part.replaceChildren(...fresh.childNodes);
  scrollers(part).forEach((it, at) => it.scrollTo(...(places[at] ?? [0, 0])));
  const name = (it) => it.id || it.getAttribute("href") || it.className;
  if (focused && focused !== part) {
    [...part.querySelectorAll("a, button, .scroll")].find((it) => name(it) === name(focused))?.focus({ preventScroll: true });
  }
}

async function followLog(fresh) {
  const [output, log] = [byId("output"), byId("log")];
  if (output.dataset.attempt !== fresh.dataset.attempt) {
    output.replaceWith(fresh);
    byId("log")?.scrollTo(0, 1e9);
  } else if (log && log.dataset.next !== fresh.querySelector("#log").dataset.next) {
    const answer = await fetch(`/runs/${output.dataset.attempt}/log?from=${log.dataset.next}`);
    const [text, isAtEnd] = [await answer.text(), log.scrollHeight - log.scrollTop - log.clientHeight < 30];
    log.append(text);
    log.dataset.next = answer.headers.get("x-next");
    while (log.textContent.length > 2e6 && log.childNodes.length > 1) log.firstChild.remove();
    if (isAtEnd) log.scrollTo(0, 1e9);
  }
}

// Swapping a part between a press and its release would lose the click, and under a selection the selection.
let isPressed = false;
addEventListener("pointerdown", () => (isPressed = true));
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => setTimeout(() => (isPressed = false)));

async function refresh() {
  const answer = await fetch(location.href);
  if (!answer.ok) throw new Error(answer.statusText);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (isPressed || !getSelection().isCollapsed) return;
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh && !fresh.isEqualNode(part)) swap(part, fresh);
  }
  if (byId("output")) await followLog(page.getElementById("output"));
}

async function keepFresh() {
  if (!document.hidden) byId("offline").hidden = await refresh().then(() => true, () => false);
  setTimeout(keepFresh, document.querySelector(".busy") ? 700 : 2000);
}

// Choosing a task changes the page in place, so that a large graph keeps its position.
addEventListener("click", (event) => {
  const link = event.target.closest("a")?.getAttribute("href");
  if (!byId("output") || !link?.startsWith(`${location.pathname}?`) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  history.replaceState(null, "", link);
  getSelection().removeAllRanges();
  isPressed = false;
  refresh();
});

for (const chosen of document.querySelectorAll(".chosen")) {
  const [own, pane] = [chosen, chosen.closest(".scroll")].map((it) => it.getBoundingClientRect());
  chosen.closest(".scroll").scrollBy(own.x + own.width / 2 - pane.x - pane.width / 2, own.y + own.height / 2 - pane.y - pane.height / 2);
}
byId("log")?.scrollTo(0, 1e9);
if (document.querySelector("[data-live]")) setTimeout(keepFresh, 500);
