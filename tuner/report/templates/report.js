// The page reads whole without this. It adds the controls, and takes every text from the page, as text.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const tip = document.getElementById("tip");
const spot = document.getElementById("spot");
const MOST_TIP_LINES = 10;
const PNG_SCALE = 3; // pixels to a point, as in figures/

function hideTip() {
  tip.replaceChildren();
  spot.hidden = true;
}

// Each row of a chart's table has a region, [left, top, width, height], in the SVG's own units.
function explore(picture) {
  const svg = picture.querySelector("svg");
  const table = picture.closest("figure").querySelector("table");
  const regions = JSON.parse(picture.dataset.regions);
  const scale = () => svg.getBoundingClientRect().width / svg.viewBox.baseVal.width;
  let current = 0;

  function show(index) {
    current = Math.max(0, Math.min(index, regions.length - 1));
    const headings = table.tHead.rows[0].cells;
    const lines = [...table.tBodies[0].rows[current].cells]
      .filter((cell) => cell.textContent)
      .slice(0, MOST_TIP_LINES)
      .map((cell) => {
        const line = document.createElement("div");
        line.textContent = `${headings[cell.cellIndex].textContent}: ${cell.textContent}`;
        return line;
      });
    tip.replaceChildren(...lines);

    const frame = svg.getBoundingClientRect();
    const [x, y, width, height] = regions[current].map((length) => length * scale());
    const [left, top] = [frame.left + x, frame.top + y];
    spot.hidden = false;
    place(spot, left, top);
    Object.assign(spot.style, { width: `${width}px`, height: `${height}px` });

    // Beside the region if there is room, or else clear of it above or below.
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    const beside = [left + width + 10, left - tip.offsetWidth - 10].find((at) => at >= 8 && at <= room);
    const above = top - tip.offsetHeight - 8;
    if (beside === undefined) place(tip, Math.max(8, Math.min(left, room)), above >= 0 ? above : top + height + 8);
    else place(tip, beside, Math.max(top, 8));
  }

  function showNearest(event) {
    const frame = svg.getBoundingClientRect();
    const [x, y] = [(event.clientX - frame.left) / scale(), (event.clientY - frame.top) / scale()];
    const distances = regions.map(([left, top, width, height]) =>
      Math.hypot(Math.max(left - x, 0, x - left - width), Math.max(top - y, 0, y - top - height)),
    );
    show(distances.indexOf(Math.min(...distances)));
  }

  picture.tabIndex = 0;
  picture.addEventListener("pointermove", showNearest);
  picture.addEventListener("pointerdown", showNearest);
  picture.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideTip());
  picture.addEventListener("focus", () => show(current));
  picture.addEventListener("blur", hideTip);
  picture.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -Infinity, End: Infinity }[event.key];
    if (step === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(current + step);
  });
}

function place(element, left, top) {
  Object.assign(element.style, { left: `${left + scrollX}px`, top: `${top + scrollY}px` });
}

async function save(button) {
  const figure = button.closest("figure");
  const svg = figure.querySelector("svg");
  let address = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  if (button.dataset.save === "png") {
    const image = Object.assign(new Image(), { src: address });
    await image.decode();
    const { width, height } = svg.viewBox.baseVal;
    const canvas = Object.assign(document.createElement("canvas"), { width: PNG_SCALE * width, height: PNG_SCALE * height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    address = canvas.toDataURL();
  }
  const download = `${figure.id.replace("chart-", "")}.${button.dataset.save}`;
  Object.assign(document.createElement("a"), { href: address, download }).click();
}

async function copy(button) {
  const text = button.closest("figure").querySelector(".copied");
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // A page served without HTTPS has no clipboard.
    getSelection().selectAllChildren(text);
    button.textContent = "Selected: copy it by hand";
  }
  button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
}

// The slider's value is an index into its stops, each of which has a text for every output.
function slide(slider) {
  const stops = JSON.parse(slider.dataset.stops);
  const outputs = all("output", slider.closest("figure"));
  const update = () => {
    const texts = stops[slider.value];
    outputs.forEach((output, index) => (output.textContent = texts[index]));
    slider.setAttribute("aria-valuetext", texts[0]);
  };
  slider.addEventListener("input", update);
  update();
}

function switchTheme(button) {
  const set = (isDark) => {
    button.setAttribute("aria-pressed", isDark);
    document.documentElement.style.colorScheme = isDark ? "dark" : "light";
  };
  button.setAttribute("aria-pressed", matchMedia("(prefers-color-scheme: dark)").matches);
  button.addEventListener("click", () => set(button.getAttribute("aria-pressed") === "false"));
}

document.documentElement.classList.add("scripted");
all("[data-regions]").forEach(explore);
all("[data-stops]").forEach(slide);
all("[data-save]").forEach((button) => button.addEventListener("click", () => save(button)));
all("[data-copy]").forEach((button) => button.addEventListener("click", () => copy(button)));
switchTheme(document.getElementById("theme"));
addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
addEventListener("pointerdown", (event) => event.target.closest("[data-regions]") || hideTip());
addEventListener("resize", hideTip);

// On a phone, the warnings' titles alone leave room for the rest of the verdict.
if (matchMedia("(max-width: 480px)").matches) all(".warning").forEach((warning) => (warning.open = false));
