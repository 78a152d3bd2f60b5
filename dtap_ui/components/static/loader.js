// The body of the Streamlit component. Every view is a module, which the browser loads once.
const mounted = (window.dtapViews ??= new WeakMap());
const RESEND_MS = 500;

export default function (component) {
  const { parentElement, data } = component;
  if (!mounted.has(parentElement)) {
    const element = parentElement.appendChild(document.createElement("div"));
    const entry = { element, events: [] };
    const url = new URL(`dtap-live/assets/${data.module}.js`, location.href);
    entry.view = import(url).then((module) => new module.default(element, (v) => entry.emit(v)));
    mounted.set(parentElement, entry);
  }
  const entry = mounted.get(parentElement);
  // Streamlit drops a trigger whose rerun is interrupted. So each one carries all the events that
  // mounting.py has not acknowledged, and is repeated if the script ends without them.
  const send = () => component.setTriggerValue("events", entry.events);
  entry.events = entry.events.filter(({ id }) => id > data.acknowledgedId);
  entry.emit = (value) => {
    const event = { id: (window.dtapEventId = Math.max(Date.now(), (window.dtapEventId ?? 0) + 1)), value };
    entry.events = data.hasHandler ? [...entry.events, event] : [event];
    entry.sentAt = performance.now();
    send();
  };
  clearInterval(entry.timer);
  entry.timer = data.hasHandler && setInterval(() => {
    const isIdle = document.querySelector('.stApp[data-test-script-state="notRunning"]');
    if (entry.events.length && isIdle && performance.now() - entry.sentAt > RESEND_MS) send();
  }, RESEND_MS);
  entry.view.then((view) => view.update(data.props));
  return () => {
    // Streamlit also calls this, with the component still mounted, if newer data arrives at once.
    if (parentElement.isConnected || mounted.get(parentElement) !== entry) return;
    clearInterval(entry.timer);
    mounted.delete(parentElement);
    entry.view.then((view) => view.destroy?.()).finally(() => entry.element.remove());
  };
}
