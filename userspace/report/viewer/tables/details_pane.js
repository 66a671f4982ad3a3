// The pane that describes the chosen method. It scrolls, and says which lists are out of view.

import { button, element } from "../common/dom.js";

export class DetailsPane {
  root = element("div", "method-details");
  #sign = button("", "Scroll down", () => this.#unseenLists()[0]?.scrollIntoView());
  #method = -1;

  constructor() {
    this.root.tabIndex = -1;
    this.#sign.className = "lists-below";
    this.#sign.tabIndex = -1; // the keys scroll the pane as it is
    this.root.addEventListener("scroll", () => this.#showSign());
    this.root.addEventListener("click", () => this.#showSign()); // a list may have grown
    new ResizeObserver(() => this.#showSign()).observe(this.root);
  }

  /**
   * Another method starts at the top.
   * @param {number} method -1 closes the pane
   * @param {HTMLElement[]} parts
   */
  show(method, parts) {
    this.root.hidden = method < 0;
    this.root.replaceChildren(...parts, this.#sign);
    if (method !== this.#method) this.root.scrollTop = 0;
    this.#method = method;
    this.#showSign();
  }

  #unseenLists() {
    const { bottom } = this.root.getBoundingClientRect();
    const lists = Array.from(this.root.querySelectorAll("table"));
    return lists.filter((list) => list.getBoundingClientRect().bottom > bottom);
  }

  #showSign() {
    const titles = this.#unseenLists().map((list) => list.querySelector("th")?.textContent);
    this.#sign.textContent = `↓ ${titles.join(", ")}`;
    // It keeps its room, or the pane would grow and shrink as it is scrolled.
    this.#sign.style.visibility = titles.length > 0 ? "" : "hidden";
  }
}
