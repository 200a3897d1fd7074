// The choice of a method and an error rate, and the list of families.
const { families, methods } = data;
const choosers = [...document.querySelectorAll("select.method")];
let method = Number(choosers[0].value);

const resultOf = (family) => family.methods[method];
const mistakesOf = (result) => result.mistakes.map((row) => Object.fromEntries(data.mistake_columns.map((column, i) => [column, row[i]])));
const hasCalls = families.some((family) => resultOf(family).figures.top1 != null);
const METRICS = Object.entries({ roc50: "ROC50", roc: "ROC", average_precision: "Average precision", ...(hasCalls && { top1: "Top-1" }) });

function curves(family) {
  const others = resultOf(family).figures.n_negatives;
  const kinds = [
    ["roc50", "The top of the ranking. ROC50 is the area.", "Non-members passed", Math.min(50, others), "Share of members found"],
    ["roc", "The whole ranking. ROC is the area.", "False positive rate", 1, "True positive rate"],
    ["precision", "Average precision is the area.", "Recall", 1, "Precision"],
  ];
  const legend = methods.map((name, i) => [colour(i), name]);
  const figures = kinds.map(([kind, caption, across, most, up]) => {
    const lines = (toX, toY) =>
      family.methods.map((result, i) => {
        const points = result.curves[kind].map((value, k) => (k % 2 ? toY(value / 1000) : toX((most * value) / 1000)));
        return svg("polyline", { points: points.join(" "), fill: "none", stroke: colour(i), "stroke-width": i === method ? 2.4 : 1.3, "stroke-linejoin": "round" });
      });
    const picture = chart({ width: 320, height: 215, x: { title: across, most }, y: { title: up, most: 1 }, legend }, lines);
    return figure(`${family.family}-${kind}`, caption, fill(picture, {}, [svg("title", {}, label(0, 0, family.family).textContent)]));
  });
  return html("div", { class: "figures", style: "--least: 13rem" }, figures);
}

function byMethod(family) {
  const rows = family.methods.flatMap(({ figures, baseline }) => [
    { ...figures, ranked_by: "SVM" },
    { ...figures, ...baseline, ranked_by: "nearest neighbour" },
  ]);
  const name = (row) => (row.ranked_by === "SVM" ? [key(colour(methods.indexOf(row.kernel))), row.kernel] : html("div", { class: "note", style: "padding-left: 1.1em" }, "its nearest neighbour"));
  const columns = [
    { title: "Method", kind: "name", value: (row) => row.kernel, cell: name },
    ...METRICS.map(([metric, title]) => ({ title, kind: "number", value: (row) => row[metric], cell: (row) => fixed(row[metric]) })),
  ];
  return new Listing({ name: `${family.family}-methods`, columns }).show(rows).element;
}

function confusions(family) {
  const rows = resultOf(family).confusions.map(([other, name, members_taken_for_it, taken_for_members]) => ({ other, name, members_taken_for_it, taken_for_members }));
  const columns = [
    { title: "Other family", kind: "text", value: (row) => row.other, cell: (row) => [row.other, small(row.name)] },
    { title: "Members taken for it", kind: "number", value: (row) => row.members_taken_for_it },
    { title: "Its sequences taken for members", kind: "number", value: (row) => row.taken_for_members },
  ];
  return rows.length ? new Listing({ name: `${family.family}-confusions`, columns, size: 5 }).show(rows).element : html("p", {}, "No other label.");
}

function suspects(family, positive, title) {
  const rows = mistakesOf(resultOf(family)).filter((row) => row.positive === positive);
  const columns = [
    { title: "Sequence", kind: "text", value: (row) => row.id, cell: (row) => [row.id, small([shorten(row.description, 60), row.source && `in ${row.source}`].filter(Boolean).join(", "))] },
    { title: "Its label", kind: "text", value: (row) => row.label || null },
    { title: "Rank", kind: "number", value: (row) => row.rank, cell: (row) => (row.rank ? [thousands(row.rank), small(`score ${fixed(row.score, 2)}`)] : MISSING) },
    hasCalls && { title: "Best family", kind: "text", value: (row) => row.best_family, cell: (row) => row.best_family && [row.best_family, small(`confidence ${fixed(row.confidence)}`)] },
    { title: "Nearest training sequence", kind: "text", value: (row) => row.nearest, cell: (row) => row.nearest && [row.nearest, small(row.nearest_label)] },
    { title: "Similarity", kind: "number", value: (row) => row.similarity, cell: (row) => fixed(row.similarity, 2) },
  ].filter(Boolean);
  const name = `${family.family}-${positive ? "members" : "non-members"}`;
  return rows.length ? html("div", { class: positive ? "members" : "others" }, html("h3", {}, title), new Listing({ name, columns, size: 5, cards: true }).show(rows).element) : null;
}

function familyDetail(family) {
  const { figures, mistakes, mistake_count: count } = resultOf(family);
  const sizes = `${counted(figures.n_test, "member")} ranked among ${counted(figures.n_negatives, "non-member")}, after training on ${counted(figures.n_train, "member")}.`;
  const reading =
    "Rank is by the score of this family's SVM; a sequence with none was not scored for it. Similarity is the kernel's value, 1 for identical sequences. " +
    "A high one to a sequence with another label suggests that one of the two is mislabelled. A low one means that training had nothing like it.";
  return [
    html("p", {}, sizes, " ", resultOf(family).diagnosis),
    curves(family),
    html("div", { class: "columns" }, html("div", {}, html("h3", {}, "Figures"), byMethod(family)), html("div", {}, html("h3", {}, "Confused with"), confusions(family))),
    suspects(family, 1, `Members that were ranked too low${hasCalls ? ", or given another family" : ""}`),
    suspects(family, 0, `Non-members that were ranked too high${hasCalls ? ", or given this family" : ""}`),
    count > mistakes.length && html("p", {}, `These are the worst ${thousands(mistakes.length)} of ${thousands(count)}. mistakes.tsv has them all.`),
    html("p", { class: "note" }, count ? reading : "No sequence was ranked wrongly."),
  ];
}

const figureOf = (name) => (family) => resultOf(family).figures[name];
const familyList = new Listing({
  name: "families",
  detail: familyDetail,
  order: { column: 2, sign: 1 },
  records: (rows) => rows.map((family) => ({ ...resultOf(family).figures, mistakes: resultOf(family).mistake_count })),
  columns: [
    { title: "Family", kind: "text", value: (family) => family.family, cell: (family) => [family.family, small(family.name)] },
    { title: "Members", kind: "number", value: figureOf("n_test"), cell: (family) => thousands(figureOf("n_test")(family)) },
    ...METRICS.map(([metric, title], i) => ({ title, kind: i ? "number minor" : "number", value: figureOf(metric), cell: (family) => fixed(figureOf(metric)(family)) })),
    { title: "Mistakes", kind: "number", value: (family) => resultOf(family).mistake_count, cell: (family) => thousands(resultOf(family).mistake_count) },
    { title: "Most confused with", kind: "text minor", value: (family) => resultOf(family).confusions[0]?.[0] },
  ],
});

const ID = data.mistake_columns.indexOf("id");

// Average precision settles ties in the column that the list is sorted by.
function showFamilies() {
  const matches = matcher(byId("search"));
  const textOf = (family) => [family.family, family.name, ...resultOf(family).mistakes.map((row) => row[ID])].join(" ").toLowerCase();
  const found = families.filter((family) => matches(() => textOf(family)));
  familyList.show(found.sort((a, b) => figureOf("average_precision")(a) - figureOf("average_precision")(b)));
}

function showChoices() {
  const error = byId("error")?.value;
  for (const part of document.querySelectorAll("[data-method]")) part.hidden = Number(part.dataset.method) !== method;
  for (const part of document.querySelectorAll("[data-error]")) part.hidden = part.dataset.error !== error;
  for (const row of document.querySelectorAll("[data-accepted]")) row.classList.toggle("chosen", row.dataset.accepted === error);
}

for (const chooser of choosers) {
  chooser.addEventListener("change", () => {
    method = Number(chooser.value);
    choosers.forEach((other) => (other.value = method));
    showChoices();
    showFamilies();
  });
}
byId("error")?.addEventListener("change", showChoices);
byId("search").addEventListener("input", showFamilies);
byId("family-list").append(familyList.element);
showChoices();
showFamilies();
familyList.opened.add(familyList.rows[0]);
familyList.draw();
