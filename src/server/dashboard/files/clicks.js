// Keeps the second of two clicks from landing on whatever has taken the first one's place.
// It runs before the page is drawn, since a button can be clicked from then on.
"use strict";

const SETTLING_TIME = 800;

addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button, .button")) event.preventDefault();
});

// Two taps are no double click, and on a quick link the next page is there before the second.
addEventListener("submit", (event) => {
  if (event.target.method === "post") sessionStorage.actedAt = Date.now();
});
const unsettledFor = Number(sessionStorage.actedAt ?? 0) + SETTLING_TIME - Date.now();
if (unsettledFor > 0) {
  const { classList } = document.documentElement;
  classList.add("unsettled");
  setTimeout(() => classList.remove("unsettled"), Math.min(unsettledFor, SETTLING_TIME));
}
