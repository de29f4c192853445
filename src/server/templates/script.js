// @ts-check
// The theme, the keys, copying and pasting. Every page works without this.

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

/** @param {HTMLElement} button */
function copy(button) {
  const text = button.previousElementSibling;
  if (!text) return;
  getSelection()?.selectAllChildren(text);
  // navigator.clipboard is missing wherever the page comes over plain HTTP.
  button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
}

/**
 * A one-line box would run a trace's lines together.
 * @param {ClipboardEvent} event
 */
function searchForPasted(event) {
  const [text, trace] = [event.clipboardData?.getData("text").trim() ?? "", all("header [name=trace]")[0]];
  if (!text.includes("\n") || !(trace instanceof HTMLInputElement)) return;
  event.preventDefault();
  trace.value = text;
  trace.form?.submit();
  trace.value = "";
}

addEventListener("DOMContentLoaded", () => {
  all("[type=search]")[0]?.addEventListener("paste", searchForPasted);
  for (const button of all("[data-copy]")) {
    button.hidden = false;
    button.addEventListener("click", () => copy(button));
  }
  document.getElementById("theme")?.addEventListener("click", switchTheme);
  for (const place of all("[data-origin]")) place.textContent = location.origin;
  for (const link of all(".pages a")) {
    if (link.getAttribute("href")?.split("?")[0] === location.pathname) link.ariaCurrent = "page";
  }
  if (all(".notice").length > 0 && location.pathname === "/inbox") all("[data-stop]")[0]?.focus({ preventScroll: true });
});

let isGoing = false;
addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!(target instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input:not([type=checkbox]), textarea")) {
    if (key === "Escape") target.blur();
    return;
  }
  if (isGoing) {
    event.preventDefault();
    all("[data-go]").find((link) => link.dataset.go === key)?.click();
  } else if (key === "/") {
    event.preventDefault();
    all("[type=search]")[0]?.focus();
  } else if (key === "j" || key === "k") {
    event.preventDefault();
    move(key === "j" ? 1 : -1);
  } else if (key === "n" || key === "p") {
    all(`[data-press=${key}]`)[0]?.click();
  } else if (!event.repeat) {
    const card = target.closest("article");
    if (card) all("[data-key]", card).find((button) => button.dataset.key === key)?.click();
  }
  isGoing = !isGoing && key === "g";
});
