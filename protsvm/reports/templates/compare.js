// The proteins of the chosen cell, and the lists of families and genomes.
const [spread, totals] = [0, 1].map(() => families.map(() => 0));
const tallies = genomes.map((genome) => ({ genome, families: 0, genes: 0, only_here: 0 }));
counts.forEach((own, family) => {
  for (let genome = 0; genome < own.length; genome++) {
    const [count, tally] = [own[genome], tallies[genome]];
    if (count) spread[family]++, tally.families++, (totals[family] += count), (tally.genes += count);
  }
  if (spread[family] === 1) tallies[own.findIndex(Boolean)].only_here++;
});

const textColumn = (title, value, kind = "text") => ({ title, kind, value: (row) => value(row) || null });
const numberColumn = (title, value, kind = "number") => ({ title, kind, value, cell: (row) => thousands(value(row)) });
let turn = 0;

async function listProteins(family, genome) {
  const own = ++turn;
  const count = counts[family]?.[genome];
  const cells = count ? (await unpack(document.querySelectorAll(".proteins")[genome].value).text()).split("\0") : [];
  if (own !== turn) return;
  const size = cells.length / (data.evidence.length + 1);
  const proteins = cells.slice(0, size).flatMap((text, row) => {
    const called = text ? text.split(" ").map(Number) : [];
    if (!called.includes(family)) return [];
    const { confidence, ...record } = Object.fromEntries(data.evidence.map((name, i) => [name, cells[(i + 1) * size + row].trim()]));
    // A table gives the confidence of a protein's first family only.
    const sure = called[0] === family && confidence ? Number(confidence.replace(",", ".")) : null;
    return [{ genome: genomes[genome], ...record, confidence: sure, families: called.map((each) => families[each]).join("; ") }];
  });
  const shown = [
    textColumn("Protein", (row) => row.id),
    textColumn("Gene", (row) => row.gene),
    textColumn("Place", placeOf),
    { title: "Confidence", kind: "number", value: (row) => row.confidence, cell: (row) => probability(row.confidence) },
    ...["Match", "Changed", "Families"].map((title) => textColumn(title, (row) => row[title.toLowerCase()])),
  ].filter(({ value }, i) => !i || proteins.some((row) => value(row) != null));
  byId("cell").textContent = family == null ? "No family matches." : `${titleOf(family)} in ${genomes[genome]}: ${count ? counted(count, "gene") : "no gene"}`;
  byId("protein-list").replaceChildren(count ? new Listing({ name: `${genomes[genome]}-${families[family]}`, columns: shown, size: 10, cards: true }).show(proteins).element : "");
}

function filter(wanted = () => true) {
  const [matches, all] = [matcher(byId("search")), genomes.length];
  const [least, most] = { all: [all, all], some: [1, all - 1], one: [1, 1] }[byId("spread").value] ?? [1, all];
  showRows(data.rows.filter((family) => spread[family] >= least && spread[family] <= most && wanted(family) && matches(() => titleOf(family).toLowerCase())));
  byId("shown").textContent = `${thousands(rows.length)} of ${counted(families.length, "family", "families")}`;
}

// Go to a cell of the map. With no family, the map shows those that only this genome has.
function visit(genome, family) {
  byId("search").value = "";
  byId("spread").value = family == null ? "one" : "";
  filter((each) => family != null || counts[each][genome]);
  if (family == null) byId("shown").append(`: those of ${genomes[genome]}`);
  moveTo(rows.indexOf(family), columns.indexOf(genome), true);
  byId("heat").scrollIntoView();
  map.focus({ preventScroll: true });
}

// The genomes that have a family or, if they are fewer, those that lack it.
function holders(family) {
  const most = spread[family] > genomes.length / 2;
  const listed = genomes.filter((_, genome) => !counts[family][genome] === most);
  return `${most ? "All but " : ""}${listed.slice(0, 3).join(", ")}${listed.length > 3 ? ` and ${thousands(listed.length - 3)} more` : ""}`;
}

function place(name, rows, order, columns, records) {
  byId(name).append(rows.length ? new Listing({ name, columns, records, size: 10, order: { column: order, sign: -1 } }).show(rows).element : html("p", {}, "There are none."));
}

const familyCell = (family) => [link(families[family], () => visit(columns.find((genome) => counts[family][genome]), family)), small(names[family])];
const familyColumns = [{ title: "Family", kind: "text", value: (family) => families[family], cell: familyCell }, numberColumn("Genomes", (family) => spread[family]), numberColumn("Genes", (family) => totals[family])];
const familyRecords = (chosen) => chosen.map((family) => ({ family: families[family], name: names[family], genomes: spread[family], genes: totals[family] }));
const inAll = (wanted) => [...families.keys()].filter((family) => (spread[family] === genomes.length) === wanted);
place("shared", inAll(true), 1, [familyColumns[0], familyColumns[2]], familyRecords);
place("some", inAll(false), 1, [...familyColumns, textColumn("Which genomes", holders, "text minor")], familyRecords);

const genomeLink = (text, genome, family) => link(text, () => visit(genome, family), { "aria-label": family == null ? `Show ${text}: only in ${genomes[genome]}` : null });
place("genomes", columns, 1, [
  { title: "Genome", kind: "text", value: (genome) => genomes[genome], cell: (genome) => (families.length ? genomeLink(genomes[genome], genome, data.rows[0]) : genomes[genome]) },
  numberColumn("Families", (genome) => tallies[genome].families),
  numberColumn("Sum of counts", (genome) => tallies[genome].genes),
  { title: "Families only here", kind: "number", value: (genome) => tallies[genome].only_here, cell: (genome) => tallies[genome].only_here && genomeLink(thousands(tallies[genome].only_here), genome) },
], (chosen) => chosen.map((genome) => tallies[genome]));

byId("search").addEventListener("input", () => filter());
byId("spread").addEventListener("change", () => filter());
if (families.length) filter();
byId("overview").hidden = extent()[0] >= rows.length && extent()[1] >= columns.length;
