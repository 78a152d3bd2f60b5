// Every figure on the page behind the export dialog, to save as PNG or SVG.
import { Painter } from "./painter.js";
import { pendingDraws, plotly, readTheme } from "./plotting.js";
import { createSvgElement as svgElement, SvgCanvas } from "./svg-canvas.js";
import { transports } from "./transport.js";

const PNG_SCALE = 3;
const MARGIN = 10;
const CAPTION_HEIGHT = 24;
const POLL_INTERVAL_MS = 100;

// Repaints a canvas as vectors, or above `maxVectorPoints` at the resolution of the PNG.
function renderCanvas(canvas, box, maxVectorPoints) {
  const source = canvas.painter;
  if (!source?.frame) return svgElement("image", { ...box, href: canvas.toDataURL() });
  const isVector = source.visible.length <= maxVectorPoints;
  const target = isVector ? new SvgCanvas() : document.createElement("canvas");
  const painter = new Painter(target, { isVector, pixelRatio: PNG_SCALE });
  painter.setTheme({ ...source.theme, font: "sans-serif" }, source.colors); // the app's font is not embedded
  painter.setView(source.scene, source.ranges.x, source.ranges.y, source.width, source.height);
  painter.paint(source.frame);
  if (!isVector) return svgElement("image", { ...box, href: target.toDataURL() });
  for (const [name, value] of Object.entries(box)) target.element.setAttribute(name, value);
  return target.element;
}

// Plotly rasterizes WebGL traces, so those of up to `maxVectorPoints` are exported as SVG traces.
function toVectorFigure(plot, maxVectorPoints) {
  const markerCounts = plot._fullData.map(({ mode, _length }) => (mode?.includes("markers") ? _length : 0));
  if (markerCounts.reduce((sum, count) => sum + count, 0) > maxVectorPoints) return plot;
  const data = plot.data.map((trace) => (trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace));
  return { data, layout: plot.layout };
}

// Plotly's drawing, with the canvas under it and the headings over it that some views add.
async function drawing(plot, { paper, ink }, caption, maxVectorPoints) {
  const { left, top, width, height } = plot.getBoundingClientRect();
  const boxOf = (node) => {
    const box = node.getBoundingClientRect();
    return { x: box.left - left, y: box.top - top, width: box.width, height: box.height };
  };
  const beside = (selector) => plot.parentElement.querySelectorAll(`:scope > ${selector}`);
  const size = { width: width + 2 * MARGIN, height: height + 2 * MARGIN + CAPTION_HEIGHT };
  const viewBox = [-MARGIN, -MARGIN - CAPTION_HEIGHT, size.width, size.height].join(" ");
  const svg = svgElement("svg", { ...size, viewBox });
  svgElement("rect", { ...size, x: -MARGIN, y: -MARGIN - CAPTION_HEIGHT, fill: paper }, svg);
  const fontSize = Math.min(14, (1.8 * width) / caption.length);
  const captionStyle = `font:600 ${fontSize}px sans-serif;fill:${ink}`;
  svgElement("text", { x: 0, y: 14 - CAPTION_HEIGHT, style: captionStyle }, svg).textContent = caption;
  if (plot.matches("canvas")) {
    svg.append(renderCanvas(plot, boxOf(plot)));
    return serializeSvg(svg);
  }
  for (const canvas of beside("canvas")) svg.append(renderCanvas(canvas, boxOf(canvas), maxVectorPoints));
  const options = { format: "svg", width, height, imageDataOnly: true };
  const source = await (await plotly).toImage(toVectorFigure(plot, maxVectorPoints), options);
  svg.append(new DOMParser().parseFromString(source, "image/svg+xml").documentElement);
  for (const veil of beside(".veil")) {
    svgElement("rect", { ...boxOf(veil), fill: paper, opacity: 0.86 }, svg);
    svgElement("rect", { ...boxOf(veil), width: 1.5, fill: ink }, svg);
  }
  for (const swatch of beside("h2 i"))
    svgElement("rect", { ...boxOf(swatch), fill: getComputedStyle(swatch).backgroundColor }, svg);
  for (const heading of beside("h2")) {
    const texts = document.createTreeWalker(heading, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const range = new Range();
      range.selectNode(texts.currentNode);
      const { x, y, height } = boxOf(range);
      const { color, fontSize, fontWeight } = getComputedStyle(texts.currentNode.parentElement);
      const style = `font:${fontWeight} ${fontSize} sans-serif;white-space:pre;fill:${color}`;
      const text = svgElement("text", { x, y: y + 0.8 * height, style }, svg);
      text.textContent = texts.currentNode.data;
      text.setAttribute("textLength", boxOf(range).width);
      text.setAttribute("lengthAdjust", "spacingAndGlyphs");
    }
  }
  return serializeSvg(svg);
}

function serializeSvg(svg) {
  // A name from the user's file can hold control characters, which XML forbids.
  const markup = new XMLSerializer().serializeToString(svg).replace(/[\0-\x08\v\f\x0e-\x1f]/g, " ");
  return new Blob([markup], { type: "image/svg+xml" });
}

async function asPng(image, scale) {
  const { naturalWidth: width, naturalHeight: height } = image;
  const canvas = new OffscreenCanvas(width * scale, height * scale);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export default class Snapshots {
  constructor(element) {
    this.element = element;
    this.urls = [];
    element.className = "dtap-snapshots";
    // Not before its tab is opened: a large figure takes a moment to redraw.
    this.observer = new IntersectionObserver((entries) => {
      this.isVisible = entries.at(-1).isIntersecting;
      if (this.isVisible) this.showing ??= this.show(this.props);
    });
  }

  update(props) {
    if (JSON.stringify(props) === JSON.stringify(this.props)) return;
    this.props = props;
    this.element.textContent = "Drawing…";
    this.showing = this.isVisible ? this.show(props) : null;
    this.observer.observe(this.element);
  }

  // Whether the page behind the dialog has finished drawing `position` of the run `epoch`.
  isPageReady({ epoch, position }) {
    const isIdle = document.querySelector('.stApp[data-test-script-state="notRunning"]');
    const isAtPosition = ({ playback }) =>
      playback.epoch >= epoch && playback.shownPosition === position && !playback.playing;
    const isPending = pendingDraws.size || document.querySelector("[data-pending]");
    return isIdle && !isPending && [...transports].every(isAtPosition);
  }

  url(blob) {
    this.urls.push(URL.createObjectURL(blob));
    return this.urls.at(-1);
  }

  async show(props) {
    do await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
    while (props === this.props && !this.isPageReady(props));
    // The Tune page's figures belong to no iteration.
    const hasPosition = transports.size || /\/(clusters)$/.test(location.pathname);
    const caption = hasPosition ? `${props.title}: ${props.positionText}` : props.title;
    const stem = hasPosition ? `${props.stem}-${props.positionSuffix}` : props.stem;
    const plots = [...document.querySelectorAll(".js-plotly-plot, .dtap-figure > canvas, .dtap-traversal > canvas")];
    const visible = plots.filter((plot) => plot.checkVisibility() && plot.offsetWidth);
    const figures = [];
    for (const [index, plot] of visible.entries()) {
      if (props !== this.props) return;
      const image = Object.assign(new Image(), { alt: `Figure ${index + 1}. ${caption}` });
      image.src = this.url(await drawing(plot, readTheme(plot), caption, props.maxVectorPoints));
      await image.decode();
      const files = plot.matches("canvas")
        ? { png: this.url(await asPng(image, devicePixelRatio)) }
        : { png: this.url(await asPng(image, PNG_SCALE)), svg: image.src };
      const links = Object.entries(files).map(([format, href]) =>
        Object.assign(document.createElement("a"), {
          href,
          download: `${stem}-figure-${index + 1}.${format}`,
          textContent: format.toUpperCase(),
        }),
      );
      figures.push(document.createElement("figure"));
      figures.at(-1).append(image, ...links);
    }
    if (props !== this.props) return;
    this.element.replaceChildren(...(figures.length ? figures : ["This page has no figure to save."]));
  }

  destroy() {
    this.props = null;
    this.observer.disconnect();
    this.urls.forEach(URL.revokeObjectURL);
  }
}
