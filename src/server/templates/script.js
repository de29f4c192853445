// @ts-check
// The theme and the keys. Every page works without this.

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) => Array.from(within.querySelectorAll(selector));

function switchTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

/** @param {number} step */
function move(step) {
  const stops = all("[data-stop]");
  const here = stops.findIndex((stop) => stop.contains(document.activeElement));
  stops[here < 0 ? 0 : here + step]?.focus();
}

addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme")?.addEventListener("click", switchTheme);
  for (const place of all("[data-origin]")) place.textContent = location.origin;
  for (const link of all("nav a")) {
    if (link.getAttribute("href")?.split("?")[0] === location.pathname) link.ariaCurrent = "page";
  }
  if (all("[role=status]").length > 0) move(0);
});

let isGoing = false;
addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!(target instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input")) {
    if (key === "Escape") target.blur();
    return;
  }
  if (isGoing) {
    all("[data-go]").find((link) => link.dataset.go === key)?.click();
  } else if (key === "/") {
    event.preventDefault();
    all("[type=search]")[0]?.focus();
  } else if (key === "j" || key === "k") {
    move(key === "j" ? 1 : -1);
  } else if (!event.repeat) {
    const card = target.closest("article");
    if (card) all("[data-key]", card).find((button) => button.dataset.key === key)?.click();
  }
  isGoing = !isGoing && key === "g";
});
