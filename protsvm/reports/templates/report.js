"use strict";
// The table of families. Names only ever enter the page through textContent.
const { families, kernels, colours } = JSON.parse(document.getElementById("data").textContent);
const table = document.getElementById("family-table");
const headings = [...table.tHead.rows[1].cells];
const search = document.getElementById("search");

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function chart(entry, curve, x, y) {
  const svg = document.getElementById("chart").content.firstElementChild.cloneNode(true);
  svg.querySelector(".x").textContent = x;
  svg.querySelector(".y").textContent = y;
  svg.setAttribute("aria-label", `${y} against ${x} for ${entry.family}`);
  entry.kernels.forEach((kernel, i) => {
    const line = svg.appendChild(document.createElementNS(svg.namespaceURI, "polyline"));
    line.setAttribute("points", kernel[curve]);
    line.setAttribute("stroke", colours[i]);
  });
  return svg;
}

function toggle(entry) {
  if (entry.curves) {
    entry.curves.remove();
    entry.curves = null;
  } else {
    entry.curves = Object.assign(document.createElement("tr"), { className: "curves" });
    const box = add(Object.assign(add(entry.curves, "td"), { colSpan: headings.length }), "div", "", "charts");
    box.append(chart(entry, "roc", "False positive rate", "True positive rate"), chart(entry, "pr", "Recall", "Precision"));
    const legend = add(box, "div");
    entry.kernels.forEach((kernel, i) => {
      const line = add(legend, "p");
      add(line, "span", "", "key").style.background = colours[i];
      line.append(kernels[i]);
      const [roc, roc50, precision] = kernel.nearest.map((value) => value.toFixed(3));
      add(line, "small", `Its nearest neighbour: ROC ${roc}, ROC50 ${roc50}, AP ${precision}`);
    });
    entry.row.after(entry.curves);
  }
  entry.row.querySelector("button").setAttribute("aria-expanded", Boolean(entry.curves));
}

function show() {
  const wanted = search.value.trim().toLowerCase();
  const found = families.filter((entry) => `${entry.family} ${entry.name}`.toLowerCase().includes(wanted));
  table.tBodies[0].replaceChildren(...found.flatMap((entry) => (entry.curves ? [entry.row, entry.curves] : [entry.row])));
  document.getElementById("shown").textContent = `${found.length} of ${families.length}`;
}

function sort(column) {
  const sign = headings[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const names = new Intl.Collator("en", { numeric: true });
  families.sort((a, b) => sign * (column ? a.cells[column] - b.cells[column] : names.compare(a.family, b.family)));
  headings.forEach((heading) => heading.removeAttribute("aria-sort"));
  headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  show();
}

for (const entry of families) {
  entry.cells = [entry.family, entry.train, entry.test, ...entry.kernels.flatMap((kernel) => kernel.values)];
  entry.row = Object.assign(document.createElement("tr"), { className: "family", onclick: () => toggle(entry) });
  const title = add(entry.row, "th");
  add(title, "button", entry.family).setAttribute("aria-expanded", false);
  if (entry.name) add(title, "small", entry.name);
  entry.cells.slice(1).forEach((value, i) => add(entry.row, "td", i < 2 ? value : value.toFixed(3), "number"));
}
headings.forEach((heading, column) => heading.addEventListener("click", () => sort(column)));
search.addEventListener("input", show);
sort(0);
