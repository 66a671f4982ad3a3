// The only ways in which the viewer fills a page. Strings always become text, never markup.

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

/** @param {string} id of a script element */
export function readJson(id) {
  return JSON.parse(byId(id).textContent ?? "");
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} file in the report's folder
 * @param {string} text
 */
export function linkTo(file, text) {
  const link = element("a", "", text);
  link.href = encodeURIComponent(file);
  return link;
}

/**
 * @param {string} text
 * @param {string} title shown on hover
 * @param {() => void} act
 */
export function button(text, title, act) {
  const made = element("button", "", text);
  if (title) made.title = title;
  made.addEventListener("click", act);
  return made;
}

/**
 * Puts a fixed element beside a point: after it if there is room, else before it.
 * @param {HTMLElement} floating
 * @param {{x: number, y: number}} point
 * @param {number} clearance
 */
export function placeBeside(floating, { x, y }, clearance) {
  /** @type {(at: number, size: number, limit: number) => string} */
  const along = (at, size, limit) =>
    `${at + clearance + size <= limit ? at + clearance : Math.max(0, at - clearance - size)}px`;
  floating.style.left = along(x, floating.offsetWidth, innerWidth);
  floating.style.top = along(y, floating.offsetHeight, innerHeight);
}
