// Moves the focus into a popover and keeps it there, so that playback keys do not act behind it.
// Streamlit disables a download button while it generates the file, which drops the focus.

export default class DialogFocus {
  /** @type {HTMLElement | null} */
  #focusedElement = null;
  #observer = new MutationObserver(() => this.#restoreFocus());
  #controller = new AbortController();

  /** @param {HTMLElement} element */
  constructor(element) {
    this.dialog = /** @type {HTMLElement | null} */ (element.closest("[role=dialog]"));
    if (!this.dialog) return;
    // A click outside then only closes the popover. The rule is removed together with `element`.
    element.innerHTML =
      "<style>.stApp, .stAppHeader * { pointer-events: none !important; }</style>";
    this.dialog.tabIndex = -1;
    if (!this.dialog.contains(document.activeElement)) this.dialog.focus({ preventScroll: true });
    /** @param {Event} event */
    const recordFocus = ({ target }) => {
      if (target !== this.dialog) this.#focusedElement = /** @type {HTMLElement} */ (target);
    };
    this.dialog.addEventListener("focusin", recordFocus, { signal: this.#controller.signal });
    this.#observer.observe(this.dialog, {
      subtree: true,
      childList: true,
      attributeFilter: ["disabled"],
    });
  }

  #restoreFocus() {
    const { activeElement, body } = document;
    const isLost = activeElement === body || activeElement?.matches(":disabled");
    const element = this.#focusedElement;
    if (!isLost && activeElement !== this.dialog) return;
    const isFocusable = element?.isConnected && !element.matches(":disabled");
    (isFocusable ? element : this.dialog)?.focus({ preventScroll: true });
  }

  update() {}

  destroy() {
    this.#observer.disconnect();
    this.#controller.abort();
  }
}
