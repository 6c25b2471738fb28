// Keeps a page fresh: fetches it again, and swaps the parts that differ.
"use strict";

const SLOW_AFTER = 5000;
const GIVE_UP_AFTER = 60000;

const byId = (id) => document.getElementById(id);
const scrollers = (part) => [part, ...part.querySelectorAll(".scroll")];
const isAtEnd = (pane) => pane.scrollHeight - pane.scrollTop - pane.clientHeight < 30;

// The server writes times in UTC or in a schedule's zone, and only the browser knows the reader's.
const inOwnZone = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "long" });
function localise(page) {
  for (const time of page.querySelectorAll("time[data-at]")) {
    const text = inOwnZone.format(Number(time.dataset.at));
    if (time.classList.contains("own")) time.textContent = text;
    else time.title = `${text}\n${time.title}`;
  }
}

function say(text, signInLink = false) {
  byId("status").hidden = !text;
  byId("status-text").textContent = text;
  byId("sign-in").hidden = !signInLink;
}

function swap(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const isSameAttempt = part.dataset.attempt === fresh.dataset.attempt;
  const followsLog = part.id === "output" && (!isSameAttempt || !byId("log") || isAtEnd(byId("log")));
  const places = scrollers(part).map((it) => [it.scrollLeft, it.scrollTop]);
  for (const name of part.getAttributeNames()) part.removeAttribute(name);
  for (const { name, value } of fresh.attributes) part.setAttribute(name, value);
  part.replaceChildren(...fresh.childNodes);
  scrollers(part).forEach((it, at) => it.scrollTo(...(places[at] ?? [0, 0])));
  if (followsLog) byId("log")?.scrollTo(0, 1e9);
  const name = (it) => it.id || it.getAttribute("href") || it.className;
  if (focused && focused !== part) {
    [...part.querySelectorAll("a, button, .scroll")].find((it) => name(it) === name(focused))?.focus({ preventScroll: true });
  }
}

// Swapping a part between a press and its release would lose the click.
let isPressed = false;
addEventListener("pointerdown", () => (isPressed = true));
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => setTimeout(() => (isPressed = false)));

// Returns whether a part was left as it is, so as not to lose the selection in it.
function takeParts(page) {
  const selection = getSelection();
  let isHeld = false;
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.isEqualNode(part)) continue;
    if (!selection.isCollapsed && selection.containsNode(part, true)) isHeld = true;
    else swap(part, fresh);
  }
  return isHeld;
}

let latestRequest = 0;
let isLeaving = false;

async function refresh() {
  const own = ++latestRequest;
  const slow = setTimeout(() => say("The server is slow to answer, so this page may be out of date"), SLOW_AFTER);
  try {
    const answer = await fetch(location.href, { signal: AbortSignal.timeout(GIVE_UP_AFTER) });
    const html = await answer.text();
    if (own !== latestRequest || isPressed || isLeaving) return;
    if (answer.status === 401) return say("You are no longer signed in", true);
    if (answer.status === 404 || answer.status === 400) return say("What this page shows no longer exists");
    if (!answer.ok) return say(`The server answers with error ${answer.status}, so this page is out of date`);
    const page = new DOMParser().parseFromString(html, "text/html");
    localise(page);
    say(takeParts(page) ? "The part with selected text is not updated" : "");
  } catch {
    if (!isLeaving) say("The server is not answering");
  } finally {
    clearTimeout(slow);
  }
}

async function keepFresh() {
  if (!document.hidden) await refresh();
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
  const isBelowTheScreen = byId("task").getBoundingClientRect().top > innerHeight;
  if (isBelowTheScreen) byId("task").scrollIntoView();
});

// A page that the browser has kept would name the run that it started last time, in place of starting another.
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("submit", () => {
  isLeaving = true;
  setTimeout(() => (isLeaving = false), SLOW_AFTER);
});
for (const field of document.getElementsByName("zone")) field.value = inOwnZone.resolvedOptions().timeZone;

for (const chosen of document.querySelectorAll(".chosen")) {
  const [own, pane] = [chosen, chosen.closest(".scroll")].map((it) => it.getBoundingClientRect());
  chosen.closest(".scroll").scrollBy(own.x + own.width / 2 - pane.x - pane.width / 2, own.y + own.height / 2 - pane.y - pane.height / 2);
}
localise(document);
// The latest runs are on the right.
document.querySelector("#matrix .scroll")?.scrollTo(1e9, 0);
byId("log")?.scrollTo(0, 1e9);
if (document.querySelector("[data-live]")) setTimeout(keepFresh, 500);
