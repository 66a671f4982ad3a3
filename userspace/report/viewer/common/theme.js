// Light or dark: as the system is, unless the user has chosen the other.

import { button, element } from "./dom.js";

const STORAGE_KEY = "jprof-bpf-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
const themeChanges = new EventTarget();
/** @type {Map<string, string>} */
const colours = new Map();

function announceTheme() {
  colours.clear();
  themeChanges.dispatchEvent(new Event("change"));
}

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // A browser may deny a file its storage. The choice then lasts until the page is left.
  }
}

export function toggleTheme() {
  const other = systemIsDark.matches ? "light" : "dark";
  const chosen = root.style.colorScheme === other ? "" : other;
  root.style.colorScheme = chosen;
  withStorage((storage) => storage.setItem(STORAGE_KEY, chosen));
  announceTheme();
}

export function themeButton() {
  const made = button("◐", "Light or dark", toggleTheme);
  made.id = "theme";
  made.ariaLabel = made.title;
  return made;
}

/** @param {() => void} listener */
export function onThemeChange(listener) {
  themeChanges.addEventListener("change", listener);
}

/**
 * A colour of the style sheets in the present theme, as a canvas needs it.
 * @param {string} name
 */
export function colourOf(name) {
  let colour = colours.get(name);
  if (!colour) {
    const probe = root.appendChild(element("i", ""));
    probe.style.color = `var(--${name})`;
    colour = getComputedStyle(probe).color;
    probe.remove();
    colours.set(name, colour);
  }
  return colour;
}

withStorage((storage) => (root.style.colorScheme = storage.getItem(STORAGE_KEY) ?? ""));
systemIsDark.addEventListener("change", announceTheme);
