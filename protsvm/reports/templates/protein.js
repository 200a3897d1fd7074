// One protein of a run: its call, its evidence and its picture. A protein is a number, and so is a row.
const { cells, starts, lengths, descriptions, outcomes, calls, nodes } = data;
const isScan = !("best_family" in cells);
const cellOf = (column, row) => cells[column]?.[row] ?? null;
const idOf = (protein) => cells.id[starts[protein]];
const rowsOf = (protein) => Array.from({ length: starts[protein + 1] - starts[protein] }, (_, i) => starts[protein] + i);
const domainsOf = (protein) => rowsOf(protein).filter((row) => calls[row].length);
const labelsOf = (row) => calls[row].map((node) => nodes[node].label).join(", ");
const namesOf = (row) => calls[row].map((node) => nodes[node].name).filter(Boolean).join("; ");
const recordOf = (row) => Object.fromEntries(data.columns.map((column) => [column, cells[column][row]]));
const piecesOf = (row) => (cellOf("pieces", row) || `${cells.start[row]}-${cells.end[row]}`).split(",").map((piece) => piece.split("-").map(Number));
const residuesOf = (row) => piecesOf(row).map((piece) => piece.join(" to ")).join(", ");
const factList = (facts) => html("dl", { class: "facts" }, facts.filter(([, text]) => text).flatMap(([name, text]) => [html("dt", {}, name), html("dd", {}, text)]));
const originOf = (row) => [["Gene", [cellOf("gene", row), placeOf(recordOf(row))].filter(Boolean).join(", ")], ["File", cells.source[row]]];
const evalue = (value) => (value == null ? MISSING : value && value < 0.01 ? value.toExponential(0) : String(Number(value.toPrecision(2))));
const confidenceOf = (row) => (calls[row].length && cells.status[row] !== "assigned" ? cellOf("deepest_confidence", row) : null) ?? cells.confidence[row];

function lineage(node) {
  const path = [];
  for (; node >= 0; node = nodes[node].parent) path.unshift(node);
  return path;
}

// A family keeps its colour across the page, unless another in the same protein has it.
function domainColours(protein) {
  const chosen = new Map();
  for (const row of domainsOf(protein)) {
    const taken = new Set(chosen.values());
    const free = data.colours.map((_, i) => colour(calls[row][0] + i)).find((each) => !taken.has(each));
    if (!chosen.has(calls[row][0])) chosen.set(calls[row][0], free ?? colour(calls[row][0]));
  }
  return (row) => chosen.get(calls[row][0]);
}

function domainMarks(protein, toX, top, height) {
  const colourOf = domainColours(protein);
  return [
    svg("rect", { x: toX(0), y: top + height / 2 - 1.5, width: toX(lengths[protein]) - toX(0), height: 3, fill: GREY }),
    ...domainsOf(protein).flatMap((row) => piecesOf(row).map((piece) => [row, piece])).map(([row, [first, last]]) => {
      const [x, end] = [toX(first - 1), toX(last)];
      const title = svg("title", {}, label(0, 0, `${labelsOf(row)}: ${residuesOf(row)}`).textContent);
      return svg("rect", { class: "domain", x, y: top, width: end - x, height, rx: 3, fill: colourOf(row), stroke: "#fff" }, title);
    }),
  ];
}

const thumbnail = (protein) => fill(drawing(180, 14), { "aria-hidden": true }, domainMarks(protein, (at) => (180 * at) / (lengths[protein] || 1), 1, 12));

function domainPicture(protein, width) {
  const [length, colourOf] = [lengths[protein], domainColours(protein)];
  const toX = (position) => 8 + ((width - 30) * position) / length;
  const families = [...new Map(domainsOf(protein).map((row) => [calls[row][0], row])).values()];
  const positions = ticks(length, 1).map((tick) => tick || 1);
  return drawing(
    width,
    74 + 17 * families.length,
    label(8, 12, `${shorten(idOf(protein), Math.floor(width / 7) - 16)}, ${counted(length, "residue")}`),
    domainMarks(protein, toX, 20, 22),
    svg("path", { d: `M${toX(0)},48H${toX(length)}${positions.map((at) => `M${toX(at)},48v4`).join("")}`, stroke: INK, "stroke-width": 0.8 }),
    positions.map((at) => label(toX(at), 64, thousands(at), { "text-anchor": "middle" })),
    families.flatMap((row, i) => [
      svg("rect", { x: 8, y: 76 + 17 * i, width: 14, height: 10, rx: 2, fill: colourOf(row) }),
      label(28, 85 + 17 * i, shorten(`${labelsOf(row)}  ${namesOf(row)}`, Math.floor((width - 30) / 6))),
    ]),
  );
}

// The table holds how much of each sequence aligns, and not where.
function coveragePicture(protein, width) {
  const row = starts[protein];
  const pair = [[idOf(protein), cells.coverage[row]], [cells.nearest[row], cells.nearest_coverage[row]]];
  const marks = pair.flatMap(([name, share], i) => [
    label(0, 12 + 38 * i, `${shorten(name, Math.floor(width / 7) - 14)}: ${percent(share)} aligned`),
    svg("rect", { y: 18 + 38 * i, width, height: 12, fill: "#dfe4e9" }),
    svg("rect", { y: 18 + 38 * i, width: width * share, height: 12, fill: colour(5 * i) }),
  ]);
  return drawing(width, 72, marks);
}

function evidence(protein) {
  const row = starts[protein];
  const value = (column) => cellOf(column, row);
  const named = (text, name) => (name ? `${text} (${name})` : text);
  const top = data.columns.filter((column) => /^family_\d+$/.test(column) && value(column));
  const path = (node) => lineage(node).map((each) => html("div", {}, named(nodes[each].label, nodes[each].name)));
  return factList([
    ...calls[row].map((node) => [cells.status[row] === "assigned" ? "Family" : "Placed in", path(node)]),
    ["Confidence", calls[row].length && probability(confidenceOf(row))],
    ["Best guess", !value("family") && value("best_family") && `${named(value("best_family"), value("best_family_name"))}, with a confidence of ${probability(value("confidence"))}. A call needs ${data.threshold}.`],
    [top.length ? "Candidates" : "Runner-up", top.map((column) => `${value(column)} (${probability(value(column.replace("family", "confidence")))})`).join(", ") || value("runner_up")],
    ["Residues", value("start") && `${residuesOf(row)}, of ${lengths[protein]}`],
    ["Complete", value("complete") != null && percent(value("complete"))],
    ["Match", value("match")],
    ["Changed", value("changed")],
    ["Deciding", value("deciding")],
    ["Nearest", value("nearest")],
    ["Alignment", value("evalue") != null && `${percent(value("identity"))} identity; E-value ${evalue(value("evalue"))}; ${fixed(value("bits"), 0)} bits`],
    ["SVM score", value("score") != null && [fixed(value("score"), 2), small("Training puts members at +1 or more, and the rest at -1 or less.")]],
    ...originOf(row),
  ]);
}

function domainTable(protein) {
  const colourOf = domainColours(protein);
  const optional = [
    { title: "Complete", column: "complete", kind: "number", format: percent },
    ...["Match", "Changed", "Deciding"].map((title) => ({ title, column: title.toLowerCase(), kind: "text" })),
    { title: "Nearest", column: "nearest", kind: "text" },
    { title: "E-value", column: "evalue", kind: "number", format: evalue },
    { title: "Identity", column: "identity", kind: "number", format: percent },
    { title: "Share of nearest aligned", column: "nearest_coverage", kind: "number", format: percent },
  ];
  const columns = [
    { title: "Domain", kind: "text", value: labelsOf, cell: (row) => [key(colourOf(row)), labelsOf(row), small(namesOf(row))] },
    { title: "Residues", kind: "number", value: (row) => cells.start[row], cell: residuesOf },
    { title: "Confidence", kind: "number", value: confidenceOf, cell: (row) => probability(confidenceOf(row)) },
    ...optional
      .filter(({ column }) => rowsOf(protein).some((row) => (cellOf(column, row) ?? "") !== ""))
      .map(({ title, column, kind, format }) => ({ title, kind, value: (row) => cells[column][row], cell: format && ((row) => format(cells[column][row])) })),
  ];
  return new Listing({ name: `${idOf(protein)}-domains`, columns, cards: true, records: (rows) => rows.map(recordOf) }).show(domainsOf(protein)).element;
}

function proteinDetail(protein) {
  const [row, room] = [starts[protein], byId("protein-list").clientWidth - 50];
  const meaning = document.querySelector(`[data-outcome="${outcomes[protein]}"]`).closest("tr").querySelector("small").textContent;
  const outcome = html("p", {}, html("strong", {}, `${document.querySelector(`option[value="${outcomes[protein]}"]`).text}. `), meaning);
  if (isScan && domainsOf(protein).length) {
    return [figure(`${idOf(protein)}-domains`, "The protein's domains, to scale.", domainPicture(protein, room)), domainTable(protein), factList(originOf(row))];
  }
  const caption = "How much of the protein, and of its nearest training sequence, the alignment spans. To see every domain, use protsvm scan.";
  const picture = cellOf("coverage", row) != null && figure(`${idOf(protein)}-coverage`, caption, coveragePicture(protein, Math.min(room, 480)));
  return [outcome, html("div", { class: "columns" }, evidence(protein), picture)];
}
