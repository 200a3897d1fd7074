// The page's data, and saving to files. Users' text enters the page only as text nodes.
const byId = (id) => document.getElementById(id);
function unpack(text) {
  const packed = atob(text);
  const bytes = new Uint8Array(packed.length).map((_, i) => packed.charCodeAt(i));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}
const data = await unpack(byId("data").textContent).json();

const MISSING = "–";
const thousands = (count) => count.toLocaleString("en");
const counted = (count, one, several = `${one}s`) => `${thousands(count)} ${count === 1 ? one : several}`;
const fixed = (value, digits = 3) => (value == null ? MISSING : value.toFixed(digits));
const percent = (share, digits = 0) => (share == null ? MISSING : `${(100 * share).toFixed(digits)}%`);
const shorten = (text, length) => (text.length > length ? `${[...text].slice(0, length - 1).join("")}…` : text);
// Rounded down, so that no call seems to reach a threshold that it missed.
const probability = (value) => (value == null ? MISSING : fixed(Math.floor(1000 * value + 1e-6) / 1000));
// Where a row's gene lies, if it says.
const placeOf = ({ contig, gene_start: start, gene_end: end, strand, gene_cut: cut }) =>
  contig ? `${contig}:${start}-${end} (${strand})${/^(0|false|no|null|undefined|)$/i.test(cut) ? "" : ", cut off"}` : null;
const colour = (number) => data.colours[number % data.colours.length];

// Attributes that start with "on" are listeners. Children that are null or false are left out.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const small = (text) => (text ? html("small", {}, text) : null);
const key = (fillColour) => html("span", { class: "key", style: `background: ${fillColour}` });
const link = (text, onclick, attributes = {}) => html("button", { class: "link", onclick, ...attributes }, text);

function save(name, type, text) {
  const address = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href: address, download: name.replace(/[^\p{L}\p{N}.-]+/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

// Text that a spreadsheet would run as a formula, or read as quoted, gets an apostrophe before it.
function saveTable(name, records) {
  const columns = Object.keys(records[0] ?? {});
  const cell = (value) => (typeof value === "string" ? value.replace(/[\t\r\n]/g, " ").replace(/^ *[-+=@"]./, "'$&") : value);
  const lines = [columns, ...records.map((record) => columns.map((column) => cell(record[column])))];
  save(`${name}.tsv`, "text/tab-separated-values", lines.map((line) => `${line.join("\t")}\n`).join(""));
}

function saveFigure(name, drawing) {
  save(`${name}.svg`, "image/svg+xml", `<?xml version="1.0" encoding="UTF-8"?>\n${new XMLSerializer().serializeToString(drawing)}`);
}

const saveButton = (format, what, onclick) => html("button", { class: "save", "aria-label": `Save ${format}: ${what}`, onclick }, `Save ${format}`);

function figure(name, caption, drawing) {
  fill(drawing, { role: "img", "aria-label": caption }, []);
  return html("figure", {}, drawing, html("figcaption", {}, html("span", {}, caption), saveButton("SVG", caption, () => saveFigure(name, drawing))));
}

for (const button of document.querySelectorAll("[data-table]")) {
  button.addEventListener("click", () => saveTable(button.dataset.table, data.tables[button.dataset.table]));
}
for (const button of document.querySelectorAll("[data-figure]")) {
  button.addEventListener("click", () => saveFigure(button.dataset.figure, button.closest("figure").querySelector("svg")));
}
for (const cell of document.querySelectorAll(".cards td")) {
  cell.dataset.title = cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
}
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open], .screen)");
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
