// The whole run: its tree of labels, its confidences, and the list of its proteins.
const everyProtein = lengths.map((_, protein) => protein);
const TOP_SHOWN = 15;

const members = nodes.map(() => []);
for (const protein of everyProtein) {
  for (let row = starts[protein]; row < starts[protein + 1]; row++) {
    for (let node of calls[row]) {
      for (; node >= 0 && members[node].at(-1) !== protein; node = nodes[node].parent) members[node].push(protein);
    }
  }
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const name = keyOf(item);
    (groups.get(name) ?? groups.set(name, []).get(name)).push(item);
  }
  return groups;
}

// The list of proteins

const firstRow = (column) => (protein) => cells[column][starts[protein]];
const architecture = (protein) => domainsOf(protein).map(labelsOf).join(" + ");
const outcomeOf = (protein) => document.querySelector(`option[value="${outcomes[protein]}"]`).text;
const callCell = (protein) =>
  domainsOf(protein).length
    ? [shorten(architecture(protein), 120), small(isScan ? "" : [outcomes[protein] && outcomeOf(protein), cellOf("match", starts[protein]), namesOf(starts[protein])].filter(Boolean).join(": "))]
    : html("span", { class: "note" }, outcomeOf(protein));
const lowestConfidence = (protein) => rowsOf(protein).map(confidenceOf).reduce((a, b) => Math.min(a, b));

const proteinList = new Listing({
  name: "proteins",
  detail: proteinDetail,
  records: (proteins) => proteins.flatMap((protein) => rowsOf(protein).map((row) => ({ ...recordOf(row), length: lengths[protein] }))),
  columns: [
    { title: "Protein", kind: "text", value: idOf, cell: (protein) => [idOf(protein), small(shorten(descriptions[protein].split(" OS=")[0], 70))] },
    { title: "Length", kind: "number minor", value: (protein) => lengths[protein], cell: (protein) => thousands(lengths[protein]) },
    { title: isScan ? "Domains" : "Call", kind: "text", value: (protein) => architecture(protein) || null, cell: callCell },
    isScan && { title: "Picture", kind: "minor", value: (protein) => domainsOf(protein).length, cell: thumbnail },
    { title: isScan ? "Lowest confidence" : "Confidence", kind: "number", value: lowestConfidence, cell: (protein) => probability(lowestConfidence(protein)) },
    ...(isScan || !cells.evalue ? [] : [
      { title: "E-value", kind: "number minor", value: firstRow("evalue"), cell: (protein) => evalue(firstRow("evalue")(protein)) },
      { title: "Identity", kind: "number minor", value: firstRow("identity"), cell: (protein) => percent(firstRow("identity")(protein)) },
    ]),
  ].filter(Boolean),
});

const texts = [];
const textOf = (protein) =>
  (texts[protein] ??= [idOf(protein), descriptions[protein], ...rowsOf(protein).flatMap((row) => [labelsOf(row), namesOf(row), ...["match", "changed", "gene", "contig"].map((column) => cellOf(column, row))])].join(" ").toLowerCase());
let chosen = everyProtein;

function filter() {
  const [matches, outcome] = [matcher(byId("search")), byId("outcome").value];
  proteinList.show(chosen.filter((protein) => (!outcome || outcomes[protein] === Number(outcome)) && matches(() => textOf(protein))));
}

function list(proteins, title, outcome = "") {
  chosen = proteins;
  byId("chosen").hidden = !title;
  byId("chosen").firstChild.textContent = title;
  byId("search").value = "";
  byId("outcome").value = outcome;
  filter();
  byId("proteins").scrollIntoView();
  byId("proteins").querySelector("h2").focus();
}

const counter = (proteins, title) => link(thousands(proteins.length), () => list(proteins, `In ${title}`), { "aria-label": `List ${thousands(proteins.length)}: ${title}` });

byId("protein-list").append(proteinList.element);
byId("search").addEventListener("input", filter);
byId("outcome").addEventListener("change", filter);
byId("chosen").lastChild.addEventListener("click", () => list(everyProtein, ""));
for (const button of document.querySelectorAll("[data-outcome]")) {
  button.addEventListener("click", () => list(everyProtein, "", button.dataset.outcome));
}
filter();

// The tree of labels

const largestFirst = [...nodes.keys()].sort((a, b) => members[b].length - members[a].length || collator.compare(nodes[a].label, nodes[b].label));
const children = grouped(largestFirst, (node) => nodes[node].parent);
const largest = members[largestFirst[0]]?.length;

// The rows of a node's children, from the `first` on. The last row offers more, if there are more.
function branch(parent, first = 0, count = TOP_SHOWN) {
  const below = children.get(parent);
  const depth = lineage(parent).length;
  const indent = `padding-left: ${0.5 + 1.2 * depth}rem`;
  const lines = below.slice(first, first + count).map((node) => {
    const { label: text, name } = nodes[node];
    const title = [text, name && html("span", { class: "note" }, ` ${name}`)];
    const opener = children.has(node) && link(title, () => toggle(node, line, opener), { "aria-expanded": false });
    const line = html(
      "tr",
      { "data-node": node, "data-depth": depth },
      html("th", { scope: "row", class: "text", style: indent }, opener || title),
      html("td", { class: "number" }, counter(members[node], text)),
      html("td", { class: "number" }, percent(members[node].length / everyProtein.length, 1)),
      html("td", { class: "minor", style: "width: 32%" }, html("span", { class: "bar", style: `width: ${(100 * members[node].length) / largest}%; opacity: ${0.75 ** depth}` })),
    );
    return line;
  });
  if (first + count < below.length) {
    const more = link(`${thousands(below.length - first - count)} more…`, () => {
      const next = branch(parent, first + count, 100);
      more.closest("tr").replaceWith(...next);
      next[0].querySelector("button").focus();
    });
    lines.push(html("tr", { "data-depth": depth }, html("td", { colspan: 4, style: indent }, more)));
  }
  return lines;
}

function toggle(node, line, opener) {
  const open = opener.getAttribute("aria-expanded") === "false";
  opener.setAttribute("aria-expanded", open);
  if (open) line.after(...branch(node));
  else while (Number(line.nextSibling?.dataset.depth) > Number(line.dataset.depth)) line.nextSibling.remove();
}

function treeRecords(parent = -1) {
  return (children.get(parent) ?? []).flatMap((node) => [
    { label: nodes[node].label, name: nodes[node].name, level: lineage(node).length, proteins: members[node].length },
    ...treeRecords(node),
  ]);
}

// The rows that are open, as a bar chart.
function treePicture() {
  const shown = [...byId("tree").querySelectorAll("[data-node]")].map((line) => line.dataset);
  const marks = shown.flatMap(({ node, depth }, i) => {
    const [y, width] = [18 * i + 22, (250 * members[node].length) / largest];
    return [
      label(12 * depth, y + 10, shorten(`${nodes[node].label} ${nodes[node].name}`.trim(), 52 - 2 * depth)),
      svg("rect", { x: 340, y, width, height: 12, fill: colour(0), "fill-opacity": 0.75 ** depth }),
      label(345 + width, y + 10, thousands(members[node].length)),
    ];
  });
  return drawing(650, 18 * shown.length + 26, label(340, 12, "Proteins", { "font-weight": "bold" }), marks);
}

if (nodes.length) {
  const titles = [[children.size > 1 ? "Group or family" : "Family"], ["Proteins", "number"], ["Share of all", "number"]];
  const heading = html("tr", {}, titles.map(([title, kind]) => html("th", { scope: "col", class: kind }, title)), html("td", { class: "minor" }));
  byId("tree").append(
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, heading), html("tbody", {}, branch(-1)))),
    html("p", { class: "tools" }, saveButton("SVG", "contents", () => saveFigure("contents", treePicture())), saveButton("TSV", "contents", () => saveTable("contents", treeRecords()))),
  );
} else {
  byId("tree").append(html("p", {}, "Nothing was called."));
}

// Architectures and files

function groupList(name, title, groups, extra, more) {
  const columns = [
    { title, kind: "text", value: ([text]) => text, cell: ([text]) => shorten(text, 200) },
    { title: "Proteins", kind: "number", value: ([, proteins]) => proteins.length, cell: ([text, proteins]) => counter(proteins, shorten(text, 60)) },
    extra,
  ];
  const records = (rows) => rows.map(([text, proteins]) => ({ [title.toLowerCase()]: text, proteins: proteins.length, ...more?.(proteins) }));
  byId(name).append(new Listing({ name, columns, records, size: 10, order: { column: 1, sign: -1 } }).show([...groups]).element);
}

if (isScan) {
  const example = { title: "Example", kind: "minor", value: ([, [protein]]) => domainsOf(protein).length, cell: ([, [protein]]) => thumbnail(protein) };
  groupList("architectures", "Architecture", grouped(everyProtein.filter((protein) => domainsOf(protein).length), architecture), example);
}
if (byId("sources")) {
  const assigned = (proteins) => proteins.filter((protein) => !outcomes[protein]).length;
  const groups = [...grouped(everyProtein, firstRow("source"))].map(([source, proteins]) => [source, proteins, assigned(proteins)]);
  const column = { title: isScan ? "With a domain" : "Assigned", kind: "number", value: (group) => group[2], cell: ([, all, count]) => `${thousands(count)} (${percent(count / all.length)})` };
  groupList("sources", "File", groups, column, (proteins) => ({ assigned: assigned(proteins) }));
}

// Confidence

function histogram() {
  const BINS = 20;
  const lowest = cells.confidence.reduce((low, value) => Math.min(low, value ?? 1), Math.min(0.9, data.threshold));
  const least = isScan ? Math.floor(10 * lowest + 1e-9) / 10 : 0;
  const edge = (bin) => least + ((1 - least) * bin) / BINS;
  const counts = [0, 1].map(() => Array(BINS).fill(0));
  cells.confidence.forEach((value, row) => {
    if (value != null) counts[Number(cells.status[row] !== "assigned")][Math.min(BINS - 1, Math.floor(((value - least) / (1 - least)) * BINS + 1e-9))]++;
  });
  const most = 1.1 * Math.max(1, ...counts[0].map((count, bin) => count + counts[1][bin]));
  const legend = [[colour(0), "Assigned"], [GREY, "Not assigned"]].filter((_, i) => counts[i].some(Boolean));
  const leftward = data.threshold > edge(BINS / 2);
  const axes = { x: { title: "Confidence in the best family", least, most: 1 }, y: { title: isScan ? "Domains" : "Proteins", most, step: 1 } };
  return chart({ width: Math.min(520, byId("histogram").clientWidth), height: 270, legend, ...axes }, (toX, toY) => [
    ...counts.flatMap((part, i) =>
      part.map((count, bin) => {
        const [x, base] = [toX(edge(bin)) + 0.5, i ? counts[0][bin] : 0];
        const box = { x, y: toY(base + count), width: toX(edge(bin + 1)) - x - 0.5, height: toY(base) - toY(base + count) };
        return count > 0 && svg("rect", { ...box, fill: i ? GREY : colour(0) }, svg("title", {}, thousands(count)));
      }),
    ),
    svg("path", { d: `M${toX(data.threshold)},${toY(0)}V${toY(most)}`, stroke: INK, "stroke-dasharray": "4 3" }),
    label(toX(data.threshold) + (leftward ? -5 : 5), toY(most) + 10, `threshold ${data.threshold}`, { "text-anchor": leftward ? "end" : "start" }),
  ]);
}

const reading = isScan ? "Only domains that reach the threshold are reported." : "Most should lie near 0 or 1. Those in between are worth a look.";
byId("histogram").append(figure("confidence", `How sure each call is. ${reading}`, histogram()));
