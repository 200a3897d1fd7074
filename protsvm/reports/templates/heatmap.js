// The heat map, of which only the cells in view are drawn. Families and genomes are numbers.
const { families, names, genomes, columns, joins } = data;
const matrix = await unpack(data.counts).arrayBuffer();
const counts = families.map((_, family) => new Uint32Array(matrix, 4 * family * genomes.length, genomes.length));
const map = byId("map");
const SHADES = ["#f1f3f5", "#8fc1e3", "#3f93c9", "#0065a0", "#08306b"];
const [ROW, TREE, MOST_SAVED] = [18, 44, 100_000];
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const longest = (texts) => texts.reduce((most, text) => Math.max(most, text.length), 0);
const titleOf = (family) => `${families[family]} ${names[family]}`.trim();
const TOP = TREE + 12 + 7 * Math.min(20, longest(genomes));
const titleWidth = 12 + 7 * longest(families.map((_, family) => titleOf(family)));
let [rows, cursor, left, step] = [data.rows, [0, 0], 0, 0];

// The tree of the genomes, with its leaves `width` apart. A branch's height is a Jaccard distance.
function dendrogram(width) {
  const nodes = [];
  columns.forEach((genome, i) => (nodes[genome] = [(i + 0.5) * width, TREE]));
  const lines = joins.map(([a, b, distance]) => {
    const y = TREE - 2 - ((TREE - 3) * distance) / (joins.at(-1)[2] || 1);
    nodes.push([(nodes[a][0] + nodes[b][0]) / 2, y]);
    return `M${nodes[a]}V${y}H${nodes[b][0]}V${nodes[b][1]}`;
  });
  return svg("path", { d: lines.join(""), fill: "none", stroke: INK, "stroke-width": Math.min(0.8, 0.3 + width / 10) });
}

function heatMap([firstRow, firstColumn], [height, width]) {
  const [down, across] = [rows.slice(firstRow, firstRow + height), columns.slice(firstColumn, firstColumn + width)];
  const middleOut = (name) => (name.length > 20 ? `${shorten(name, 12)}${[...name].slice(-8).join("")}` : name);
  const marks = down.flatMap((family, i) => [
    label(left - 6, TOP + ROW * i + 13, shorten(titleOf(family), Math.floor((left - 8) / 6.6)), { "text-anchor": "end" }),
    ...across.flatMap((genome, j) => {
      const [count, x, y] = [counts[family][genome], left + step * j, TOP + ROW * i];
      const text = count > 1 && label(x + step / 2, y + 12.5, count, { "text-anchor": "middle", "font-size": count > 99 ? 8 : 10, fill: count > 2 ? "#fff" : "#000" });
      return [svg("rect", { x, y, width: step - 1, height: ROW - 1, fill: SHADES[Math.min(count, 4)] }), text];
    }),
  ]);
  const tree = svg("svg", { x: left, width: step * across.length, height: TREE, viewBox: `${step * firstColumn} 0 ${step * across.length} ${TREE}` }, dendrogram(step));
  const heads = across.map((genome, j) => label(0, 0, middleOut(genomes[genome]), { transform: `translate(${left + step * (j + 0.5) + 4} ${TOP - 5}) rotate(-90)` }));
  const picture = drawing(left + step * across.length + 2, TOP + ROW * down.length + 2, tree, heads);
  marks.forEach((mark) => mark && picture.append(mark));
  return picture;
}

// The first row and column in view, and how many of each.
const corner = () => [Math.round(map.scrollTop / ROW), Math.round(map.scrollLeft / step)];
const extent = () => [Math.floor((map.clientHeight - TOP - 2) / ROW), Math.floor((map.clientWidth - left - 2) / step)];

const [whole, frame] = [svg("image", { y: TREE, width: 200, height: 400, preserveAspectRatio: "none", style: "image-rendering: pixelated" }), html("div", { class: "frame" })];
const overview = drawing(200, TREE + 400, dendrogram(200 / columns.length), whole);

function drawMap() {
  const [[row, column], [height, width]] = [corner(), extent()];
  const [i, j] = [cursor[0] - row, cursor[1] - column];
  const inView = rows.length > 0 && i >= 0 && i < height && j >= 0 && j < width;
  const outline = inView && svg("rect", { class: "cursor", x: left + step * j - 1, y: TOP + ROW * i - 1, width: step + 1, height: ROW + 1, fill: "none", stroke: colour(1), "stroke-width": 2 });
  map.firstChild.replaceChildren(fill(heatMap(corner(), extent()), { "aria-hidden": true }, [outline]));
  const span = (first, size, count, room) => [first, Math.min(size, count - first)].map((part) => (room * part) / (count || 1));
  const [[y, tall], [x, wide]] = [span(row, height, rows.length, 400), span(column, width, columns.length, 200)];
  frame.style = `top: ${TREE + y}px; height: ${tall}px; left: ${x}px; width: ${wide}px`;
}

// Each pixel is as dark as the share of its cells that hold a gene.
function drawOverview() {
  const [width, height] = [Math.min(columns.length, 400), clamp(rows.length, 1, 800)];
  const [filled, cells] = [0, 1].map(() => new Uint32Array(width * height));
  const xs = columns.map((_, j) => Math.floor((j * width) / columns.length));
  rows.forEach((family, i) => {
    const [start, own] = [width * Math.floor((i * height) / rows.length), counts[family]];
    for (let j = 0; j < xs.length; j++) cells[start + xs[j]]++, (filled[start + xs[j]] += own[columns[j]] > 0);
  });
  const [canvas, pixels] = [html("canvas", { width, height }), new ImageData(width, height)];
  const blue = Uint8Array.of(0, 114, 178);
  for (let at = 0; at < cells.length; at++) pixels.data.set(blue, 4 * at), (pixels.data[4 * at + 3] = 12 + (200 * filled[at]) / cells[at]);
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(pixels, 0, 0);
  whole.setAttribute("href", canvas.toDataURL());
}

function layOut() {
  left = Math.min(titleWidth, 0.4 * map.offsetWidth);
  step = clamp(Math.floor((map.offsetWidth - left - 20) / columns.length), 16, 44);
  map.firstChild.style = `width: ${left + step * columns.length + 2}px; height: ${TOP + ROW * rows.length + 2}px`;
  // Scrolling goes by whole cells, so that its end must fall on one.
  const [height, width] = extent();
  if (height < rows.length) map.firstChild.style.height = `${map.clientHeight + ROW * (rows.length - height)}px`;
  if (width < columns.length) map.firstChild.style.width = `${map.clientWidth + step * (columns.length - width)}px`;
  drawMap();
}

// Choose a cell, and bring it into view.
function moveTo(row, column, centred = false) {
  cursor = [clamp(row, 0, rows.length - 1), clamp(column, 0, columns.length - 1)];
  const [top, start] = corner().map((first, i) => (centred ? cursor[i] - (extent()[i] >> 1) : clamp(first, cursor[i] - extent()[i] + 1, cursor[i])));
  map.scrollTo(step * start, ROW * top);
  drawMap();
  listProteins(rows[cursor[0]], columns[cursor[1]]);
}

function showRows(chosen) {
  rows = chosen;
  layOut();
  drawOverview();
  moveTo(0, cursor[1]);
}

addEventListener("resize", layOut);
map.addEventListener("scroll", drawMap);
map.addEventListener("click", (event) => {
  const [box, [row, column]] = [map.getBoundingClientRect(), corner()];
  const [i, j] = [Math.floor((event.clientY - box.top - TOP) / ROW), Math.floor((event.clientX - box.left - left) / step)];
  moveTo(i < 0 ? cursor[0] : row + i, j < 0 ? cursor[1] : column + j);
});
map.addEventListener("keydown", (event) => {
  const [page, far] = [extent()[0], event.ctrlKey ? rows.length : 0];
  const moves = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], PageUp: [-page, 0], PageDown: [page, 0], Home: [-far, -Infinity], End: [far, Infinity] };
  if (!moves[event.key] || event.altKey) return;
  event.preventDefault();
  moveTo(...cursor.map((at, i) => at + moves[event.key][i]));
});
overview.addEventListener("click", (event) => {
  const box = whole.getBoundingClientRect();
  moveTo(Math.floor((rows.length * (event.clientY - box.top)) / box.height), Math.floor((columns.length * (event.clientX - box.left)) / box.width), true);
});
byId("overview").append(figure("overview", "The whole map.", overview), frame);
byId("legend").append(
  html("span", { class: "shades" }, "Genes: ", SHADES.flatMap((shade, count) => [key(shade), count < 4 ? `${count} ` : "4+"])),
  saveButton("SVG", "heat map", () => saveFigure("heat-map", rows.length * columns.length > MOST_SAVED ? heatMap(corner(), extent()) : heatMap([0, 0], [rows.length, columns.length]))),
);
