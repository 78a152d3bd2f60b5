// The preference control: a slider that previews the path, and boxes for a count or a preference.
import { CountSlider, formatClusters, formatCount } from "./count-slider.js";
import { formatExactNumber, parseNumber } from "./number-text.js";
import { PathClusterings } from "./path-clusterings.js";
import { PathPreview } from "./path-preview.js";

const MARKUP = `
  <div class="heading">
    <button class="title" aria-expanded="false" title="How this control works">
      Preference<span aria-hidden="true">?</span>
    </button>
    <button class="chip median" title="Use the median similarity, the textbook's preference.">
      Median
    </button>
    <button class="chip suggestion" hidden></button>
  </div>
  <p class="help" hidden>
    The preference is how willing each point is to be an exemplar: a higher one gives more clusters.
    Drag or use the arrow keys for a preview, and let go to pass messages. A tall green bar marks
    a count that holds over a wide range of preferences, and ★ the suggestion. Or type in either
    box, and the other follows.
  </p>
  <div class="slider" title="Drag to preview each count, and let go to pass messages."></div>
  <label class="count" title="Type a number to get exactly so many clusters.">
    <span>Clusters</span><input inputmode="numeric" />
  </label>
  <label class="preference" title="Type a preference, or clear the box to use the median.">
    <span>Exact preference</span><input />
  </label>
  <p class="note" role="status"></p>`;

/**
 * @typedef {object} Status See `TuningStatus` in tuning_status.py. Null is a value not yet known.
 * @property {"count" | "preference" | "median"} source
 * @property {number | null} preference
 * @property {number | null} count
 * @property {number | null} sliderCount
 * @property {string} note
 */
/**
 * @typedef {object} ControlProps
 * @property {import("./count-slider.js").Track} track
 * @property {number} maxPreference
 * @property {"sidebar" | "dock" | "inline"} layout
 * @property {number} eventId The last event that the server has applied.
 */
/** @typedef {Status & ControlProps & import("./path-picture.js").DrawingProps} Props */

/** @type {Set<PreferenceControl>} */
const mountedDocks = new Set();

export default class PreferenceControl {
  /** @type {Props} */
  #props = /** @type {any} */ (null);
  /** @type {{id: number, status: Status} | null} An event that the server has not applied yet. */
  #pendingEvent = null;
  /** @type {PathClusterings | null} */
  #clusterings = null;
  /** @type {number | null} The slider's count while it is held. */
  #heldCount = null;
  /** @type {Set<HTMLInputElement>} The boxes with text that has not been submitted. */
  #editedBoxes = new Set();
  #error = "";

  /**
   * @param {HTMLElement} element
   * @param {(event: object) => void} emit
   */
  constructor(element, emit) {
    this.element = element;
    this.emit = emit;
    element.className = "dtap-preference";
    element.innerHTML = MARKUP;
    this.preview = new PathPreview(element);
    this.slider = new CountSlider(this.#getPart(".slider"), {
      onMove: (count) => this.#holdAt(count),
      onRelease: (count) => this.#release(count),
    });
    this.countBox = this.#bindBox(".count", (text) => this.#submitCount(text));
    this.preferenceBox = this.#bindBox(".preference", (text) => this.#submitPreference(text));
    this.#getPart(".median").onclick = () => this.#sendPreference(null);
    this.#getPart(".suggestion").onclick = () => {
      const { suggestion } = this.#props.track;
      if (suggestion) this.#sendCount(suggestion.count);
    };
    this.#getPart(".title").onclick = () => {
      const isHidden = this.#getPart(".help").toggleAttribute("hidden");
      this.#getPart(".title").ariaExpanded = String(!isHidden);
    };
  }

  /** @param {Props} props */
  update(props) {
    const { token, trackId, counts, track, layout, eventId } = props;
    if (token !== this.#props?.token || eventId >= (this.#pendingEvent?.id ?? 0))
      this.#pendingEvent = null;
    if (props.scene !== this.#props?.scene) this.#error = "";
    this.#props = props;
    this.element.classList.add(layout);
    if (layout === "dock") this.#registerDock(true);
    this.#clusterings?.removeEventListener("load", this.#handleLoad);
    this.#clusterings = trackId ? PathClusterings.getShared({ token, trackId, counts }) : null;
    this.#clusterings?.addEventListener("load", this.#handleLoad);
    this.slider.setTrack(track);
    this.preview.setProps(props);
    this.#handleLoad();
  }

  destroy() {
    this.#clusterings?.removeEventListener("load", this.#handleLoad);
    this.slider.destroy();
    this.#registerDock(false);
  }

  /** @param {boolean} isMounted On a change of page, the next dock can mount before this unmounts. */
  #registerDock(isMounted) {
    if (isMounted) mountedDocks.add(this);
    else mountedDocks.delete(this);
    document.documentElement.classList.toggle("dtap-has-dock", mountedDocks.size > 0);
  }

  get #status() {
    return this.#pendingEvent?.status ?? this.#props;
  }

  /** @param {string} selector */
  #getPart(selector) {
    return /** @type {HTMLElement} */ (this.element.querySelector(selector));
  }

  /**
   * @param {string} selector
   * @param {(text: string) => void} submit
   */
  #bindBox(selector, submit) {
    const box = /** @type {HTMLInputElement} */ (this.#getPart(`${selector} input`));
    Object.assign(box, { autocomplete: "off", spellcheck: false, enterKeyHint: "done" });
    const submitEdit = () => this.#editedBoxes.delete(box) && submit(box.value.trim());
    box.oninput = () => this.#editedBoxes.add(box);
    box.onfocus = () => box.select();
    box.onblur = submitEdit;
    box.onkeydown = (event) => {
      if (event.key === "Enter") submitEdit();
      if (event.key === "Escape" && this.#editedBoxes.delete(box)) this.#render();
    };
    return box;
  }

  #handleLoad = () => {
    // While only the path's lowest counts are known, the slider has further stops.
    const hasAllStops = this.#props.counts.length === this.#props.track.counts.length;
    const loadedState = hasAllStops ? "true" : "partial";
    this.element.dataset.loaded = this.#clusterings?.isComplete ? loadedState : "false";
    this.#showPreview();
    this.#render();
  };

  /** Previews the loaded stop nearest to the held count. The preview states its own count. */
  #showPreview() {
    const clustering = this.#heldCount && this.#clusterings?.decodeNearest(this.#heldCount);
    if (clustering) this.preview.show(clustering);
  }

  /** @param {number} count */
  #holdAt(count) {
    [this.#heldCount, this.#error] = [count, ""];
    if (this.#clusterings) this.#clusterings.priorityCount = count;
    this.#editedBoxes.clear();
    this.#showPreview();
    this.#render();
  }

  /** @param {number | null} count */
  #release(count) {
    this.#heldCount = null;
    // A slider that is released where it started keeps a typed or median preference.
    const isChanged = count !== null && count !== this.#status.count;
    this.preview.end(isChanged);
    if (isChanged) this.#sendCount(count);
    else this.#render();
  }

  /** @param {string} text */
  #submitCount(text) {
    const { counts } = this.#props.track;
    const [count, minCount, maxCount] = [parseNumber(text), counts[0], Math.max(...counts)];
    if (text === "") this.#sendPreference(null);
    else if (Number.isInteger(count) && minCount <= count && count <= maxCount)
      this.#sendCount(count);
    else this.#reject(text, `a whole number from ${minCount} to ${formatCount(maxCount)}`);
  }

  /** @param {string} text */
  #submitPreference(text) {
    const preference = parseNumber(text);
    if (text === "" || text.toLowerCase() === "median") this.#sendPreference(null);
    else if (Math.abs(preference) <= this.#props.maxPreference) this.#sendPreference(preference);
    else this.#reject(text, "a number such as −2.5 or −3e6");
  }

  /**
   * @param {string} text
   * @param {string} expectation
   */
  #reject(text, expectation) {
    this.#error = `“${text.slice(0, 24)}” was not used. Type ${expectation}.`;
    this.#render();
  }

  /** @param {number} count */
  #sendCount(count) {
    this.#send({ source: "count", count, sliderCount: count, preference: null });
  }

  /** @param {number | null} preference Null is the median. */
  #sendPreference(preference) {
    const source = preference === null ? "median" : "preference";
    this.#send({ source, count: null, sliderCount: null, preference });
  }

  /** @param {Omit<Status, "note">} status */
  #send(status) {
    const id = Math.max(this.#props.eventId, this.#pendingEvent?.id ?? 0) + 1;
    this.#pendingEvent = { id, status: { ...status, note: "Passing messages…" } };
    this.#error = "";
    this.emit({ id, count: status.count, preference: status.preference });
    this.#render();
  }

  #render() {
    const isHeld = this.#heldCount !== null;
    const { source, count, sliderCount, preference, note } = this.#status;
    if (!isHeld && sliderCount !== null) this.slider.setCount(sliderCount);
    this.#showValue(this.countBox, this.#heldCount ?? count, formatCount);
    this.#showValue(this.preferenceBox, isHeld ? null : preference, formatExactNumber);
    const heldNote = `${this.#clusterings ? "" : "No preview yet. "}Let go to pass messages.`;
    this.#getPart(".note").textContent = this.#error || (isHeld ? heldNote : note);
    this.element.classList.toggle("invalid", Boolean(this.#error));
    this.element.dataset.source = isHeld ? "count" : source;

    const { suggestion } = this.#props.track;
    const chip = this.#getPart(".suggestion");
    this.#getPart(".median").ariaPressed = String(!isHeld && source === "median");
    chip.hidden = !suggestion;
    if (!suggestion) return;
    chip.textContent = `★ ${formatCount(suggestion.count)}${suggestion.isClear ? "" : "?"}`;
    chip.ariaLabel = `Use the suggested ${formatClusters(suggestion.count)}`;
    chip.title = suggestion.reason;
    chip.ariaPressed = String(!isHeld && source === "count" && count === suggestion.count);
  }

  /**
   * @param {HTMLInputElement} box
   * @param {number | null} value
   * @param {(value: number) => string} formatValue
   */
  #showValue(box, value, formatValue) {
    const text = value === null ? "" : formatValue(value);
    box.placeholder = "…";
    if (this.#editedBoxes.has(box) || box.value === text) return;
    box.value = text;
    if (box === document.activeElement) box.select();
  }
}
