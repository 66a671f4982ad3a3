// A sortable table of methods. Only the rows in view exist, so its length costs nothing.

import { element } from "../common/dom.js";

const ROW_HEIGHT = 24;
const SPARE_ROWS = 4;

/**
 * @typedef {object} Column
 * @property {string} key its name in the URL
 * @property {string} title
 * @property {string} hint
 * @property {(method: number) => HTMLElement} cell
 * @property {(a: number, b: number) => number} compare its first order; a second click reverses it
 * @property {boolean} [ascends] whether that order is ascending
 */

/**
 * @param {HTMLElement} made
 * @param {string} role
 */
function withRole(made, role) {
  made.setAttribute("role", role);
  return made;
}

export class MethodTable {
  #columns;
  #choose;
  #head;
  #body = withRole(element("div", "rows"), "rowgroup");
  /** @type {number[]} */
  #methods = [];
  #chosen = -1;
  /** The row that the arrow keys move. */
  #cursor = 0;
  #sort = "";

  /**
   * @param {Column[]} columns
   * @param {string} firstSort the key of the column that sorts unless another is asked for
   * @param {(change: {sort: string}) => void} resort
   * @param {(method: number) => void} choose
   */
  constructor(columns, firstSort, resort, choose) {
    this.#columns = columns;
    this.#choose = choose;
    this.firstSort = firstSort;
    const headers = columns.map(({ key, title, hint }) => {
      const button = element("button", "", title);
      button.title = hint;
      button.onclick = () => resort({ sort: this.#sort === key ? `-${key}` : key });
      return withRole(element("div", `by-${key}`, button), "columnheader");
    });
    this.#head = withRole(element("div", "row head", ...headers), "row");

    this.root = withRole(element("div", "method-table", this.#head, this.#body), "grid");
    this.root.tabIndex = 0;
    this.root.ariaLabel = "Methods";
    this.root.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    this.root.onscroll = () => this.#draw();
    this.root.onkeydown = (event) => this.#onKey(event);
    new ResizeObserver(() => this.#draw()).observe(this.root);
  }

  /**
   * @param {number[]} methods the table keeps and sorts them
   * @param {string} sort a column's key, with `-` before it for the reverse order
   */
  list(methods, sort) {
    const named = (/** @type {string} */ text) =>
      this.#columns.find(({ key }) => text === key || text === `-${key}`);
    const wasSort = this.#sort;
    this.#sort = named(sort) ? sort : this.firstSort;
    const column = /** @type {Column} */ (named(this.#sort));
    const reversed = this.#sort !== column.key;
    this.#methods = methods.sort(reversed ? (a, b) => column.compare(b, a) : column.compare);

    const direction = reversed === Boolean(column.ascends) ? "descending" : "ascending";
    this.#columns.forEach((each, i) => {
      this.#head.children[i].ariaSort = each === column ? direction : null;
    });
    this.root.ariaRowCount = String(methods.length + 1);
    this.#body.style.height = `${methods.length * ROW_HEIGHT}px`;
    if (this.#sort !== wasSort) this.root.scrollTop = this.#cursor = 0;
    this.#cursor = Math.max(0, Math.min(this.#cursor, methods.length - 1));
    this.#draw();
  }

  /** @param {number} method or -1. Its row comes into view if it was not chosen before */
  markChosen(method) {
    if (method === this.#chosen) return;
    this.#chosen = method;
    const row = this.#methods.indexOf(method);
    if (row >= 0) this.#moveCursor(row);
    else this.#draw();
  }

  get #roomForRows() {
    return this.root.clientHeight - this.#head.offsetHeight;
  }

  /** @param {number} row */
  #moveCursor(row) {
    this.#cursor = Math.max(0, Math.min(row, this.#methods.length - 1));
    const top = this.#cursor * ROW_HEIGHT;
    const least = top + ROW_HEIGHT - this.#roomForRows;
    this.root.scrollTop = Math.min(top, Math.max(this.root.scrollTop, least));
    this.#draw();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const hasModifier = event.altKey || event.ctrlKey || event.metaKey;
    if (event.target !== this.root || hasModifier || this.#methods.length === 0) return;
    const page = Math.max(1, Math.floor(this.#roomForRows / ROW_HEIGHT) - 1);
    const step = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    }[event.key];
    if (step) this.#moveCursor(this.#cursor + step);
    else if (event.key === "Enter" || event.key === " ") this.#choose(this.#methods[this.#cursor]);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  #draw() {
    const { scrollTop, clientHeight } = this.root;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
    const rows = this.#methods.slice(first, end).map((_, i) => this.#row(first + i));
    this.#body.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.#body.replaceChildren(...rows);
    this.root.setAttribute("aria-activedescendant", rows[this.#cursor - first]?.id ?? "");
  }

  /** @param {number} index */
  #row(index) {
    const method = this.#methods[index];
    const cells = this.#columns.map(({ key, cell }) => {
      const made = withRole(cell(method), "gridcell");
      made.classList.add(`by-${key}`);
      return made;
    });
    const row = element("div", index === this.#cursor ? "row cursor" : "row", ...cells);
    row.id = `method-row-${index}`;
    row.ariaRowIndex = String(index + 2);
    row.ariaSelected = String(method === this.#chosen);
    row.onclick = () => this.#choose(method);
    return withRole(row, "row");
  }
}
