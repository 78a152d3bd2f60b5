// The buttons, the scrubber and the keyboard shortcuts.
import { SPEEDS } from "./playback.js";

const ICONS = {
  reset: "M6 5h2.4v14H6zM19 5v14l-9.6-7z",
  back: "M15.4 5 17 6.6 11.6 12l5.4 5.4-1.6 1.6-7-7z",
  play: "M7.5 4.8v14.4L19 12z",
  pause: "M6.5 5h4v14h-4zM13.5 5h4v14h-4z",
  step: "M8.6 5 7 6.6l5.4 5.4L7 17.4 8.6 19l7-7z",
  end: "M15.6 5H18v14h-2.4zM5 5v14l9.6-7z",
  stop: "M7 7h10v10H7z",
};
const icon = (name) => `<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS[name]}"/></svg>`;
const button = (name, label, help, worded) =>
  `<button class="${name}" aria-label="${label}" title="${help}">${icon(name)}` +
  `${worded ? `<span>${label}</span>` : ""}</button>`;

const FINISH_HELP = {
  polish: "After the last iteration, polish adds, drops and swaps exemplars while that raises the net similarity.",
  centring: "After the last iteration, centring moves each exemplar to the best member of its cluster.",
};

const MARKUP = `
  <div class="buttons">
    ${button("reset", "Reset", "Go back to before the first message (Home)")}
    ${button("back", "Back", "Go back one iteration (←)")}
    ${button("play", "Play", "Play or pause the run (Space)", true)}
    ${button("step", "Step", "Go on by one iteration (→)", true)}
    ${button("end", "Run to the end", "Run to the end and show the result (End)")}
  </div>
  <div class="scrubber">
    <div class="track"><div class="ahead"></div></div>
    <span class="finish"></span>
    <input type="range" min="0" max="1" value="0" aria-label="Timeline"
      title="Drag to any iteration">
    <div class="marks"></div>
  </div>
  <output class="where"></output>
  ${button("stop", "Stop", "Stop computing and keep the result so far", true)}
  <select class="speed" aria-label="Speed" title="How many iterations to play each second">
    ${SPEEDS.map((speed) => `<option value="${speed}">${speed} / s</option>`).join("")}
  </select>`;

const TYPING = "input, textarea, select, [contenteditable], [role=slider], [role=dialog]";

// The mounted transports. snapshots.js waits until they display the position to export.
export const transports = new Set();

export class Transport {
  constructor(element, playback) {
    Object.assign(this, { element, playback });
    element.classList.add("dtap-transport");
    element.innerHTML = MARKUP;
    this.part = (selector) => element.querySelector(selector);
    const actions = {
      reset: () => playback.seek(0),
      back: () => playback.step(-1),
      play: () => playback.toggle(),
      step: () => playback.step(1),
      end: () => playback.toEnd(),
      stop: () => playback.stop(),
    };
    for (const [name, act] of Object.entries(actions)) this.part(`.${name}`).onclick = act;
    this.part(".stop").hidden = true;
    this.part("input").oninput = (event) => playback.seek(event.target.valueAsNumber);
    this.part(".speed").value = playback.speed;
    this.part(".speed").onchange = (event) => {
      playback.setSpeed(Number(event.target.value));
      event.target.blur();
    };

    const keys = { Home: "reset", ArrowLeft: "back", " ": "play", ArrowRight: "step", End: "end" };
    this.onKey = (event) => {
      const { target, key } = event;
      if (!keys[key] || event.ctrlKey || event.metaKey || event.altKey) return;
      const ours = element.contains(target) && !target.matches("select");
      if (!ours && (target.closest(TYPING) || target.closest("[role=radiogroup], [role=tablist]")))
        return;
      // Space belongs to a control that was reached by keyboard.
      if (key === " " && target.matches(":is(button, summary, a)") && target !== this.clicked) return;
      event.preventDefault();
      actions[keys[key]]();
    };
    element.onpointerdown = (event) => (this.clicked = event.target.closest("button"));
    window.addEventListener("keydown", this.onKey);
    playback.onchange = () => this.render();
    transports.add(this);
  }

  render() {
    const { frame, playing, position } = this.playback;
    const { length, last, finish } = frame.timeline;
    const label = playing ? "Pause" : "Play";
    const play = this.part(".play");
    if (play.ariaLabel !== label) {
      play.ariaLabel = play.lastChild.textContent = label;
      play.querySelector("path").setAttribute("d", ICONS[label.toLowerCase()]);
    }
    this.part(".stop").hidden = frame.finished;
    const of = frame.finished ? `of ${length}` : `of ${length}+`;
    const where = position > length ? `result, after ${finish}` : `iteration ${position} ${of}`;
    this.part(".where").textContent = where;
    Object.assign(this.part("input"), { max: last || 1, value: position, ariaValueText: where });
    this.part(".ahead").style.left = `${(100 * position) / (last || 1)}%`;
    this.part(".where").title = position > length ? FINISH_HELP[finish] : "";
    Object.assign(this.element.dataset, { position, last, playing, finished: frame.finished });
    this.renderTrack(frame.timeline);
  }

  renderTrack(timeline) {
    const signature = JSON.stringify(timeline);
    if (signature === this.signature) return;
    this.signature = signature;
    const { length, last, finish, phases, marks } = timeline;
    const share = (position) => `${Math.min((100 * position) / (last || 1), 100)}%`;
    let done = 0;
    const stops = phases.map(
      ([status, count]) => `${this.colors[status]} ${share(done)} ${share((done += count))}`,
    );
    stops.push(`${last > length ? this.colors.converged : "transparent"} ${share(done)} 100%`);
    this.part(".track").style.background = `linear-gradient(to right, ${stops})`;
    this.part(".finish").textContent = last > length ? finish : "";
    this.part(".marks").replaceChildren(
      ...marks.map(([iteration, text]) => {
        const mark = document.createElement("button");
        mark.title = mark.ariaLabel = `After iteration ${iteration}: ${text}`;
        mark.style.left = share(iteration);
        mark.onclick = () => this.playback.seek(Math.min(iteration, last));
        return mark;
      }),
    );
  }

  destroy() {
    window.removeEventListener("keydown", this.onKey);
    transports.delete(this);
    this.playback.close();
  }
}
