// The table of edges. Only one page of it is ever in the document.

const PAGE = 15;
const listing = { column: null, direction: 1, page: 0 };
const collator = new Intl.Collator("en", { numeric: true });

const nameColumn = (title, end) => ({ title, value: (row) => nodes.names[edges.ends[row][end]] });
const wordColumn = (title, key) => ({ title, value: (row) => edges[key][row] || null });
const qColumn = (title, key) => ({ title, value: (row) => edges[key][row], text: qText });
const several = groups.length > 1;
const columns = [
  nameColumn("Source", 0),
  nameColumn("Target", 1),
  ...(tested ? [qColumn("q of link", "q_value")] : []),
  ...(tested && several ? [qColumn("q of difference", "q_difference"), wordColumn("Status", "status"), wordColumn("Stands out", "stands_out")] : []),
  ...groups.map((group, k) => ({
    title: several ? group : tested ? "Partial correlation" : "Weight",
    value: (row) => edges.values[row][k],
    text: valueText,
  })),
];
const alignment = (column) => (column.text ? { class: "number" } : {});

function listedRows() {
  const words = $("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const holds = (row, word) => edges.ends[row].some((end) => lowerNames[end].includes(word)) || edges.status?.[row] === word;
  const rows = allRows.filter((row) => passes(row) && words.every((word) => holds(row, word)));
  const { column, direction } = listing;
  if (!column) return rows;
  const order = column.text ? (a, b) => a - b : collator.compare;
  return rows.sort((one, other) => {
    const [a, b] = [column.value(one), column.value(other)];
    return a === null || b === null ? (a === null) - (b === null) : direction * order(a, b);
  });
}

function drawTable() {
  const rows = listedRows();
  const start = listing.page * PAGE;
  const shown = rows.slice(start, start + PAGE);
  $("table").tBodies[0].replaceChildren(...shown.map((row) =>
    html("tr", { "data-edge": row, tabindex: 0, class: row === state.edge ? "chosen" : "" },
      ...columns.map((column) => html("td", alignment(column), column.text?.(column.value(row)) ?? column.value(row) ?? "")))));
  for (const column of columns) {
    column.header.setAttribute("aria-sort", column !== listing.column ? "none" : listing.direction > 0 ? "ascending" : "descending");
  }
  $("count").textContent = (rows.length > PAGE ? `${start + 1}–${start + shown.length} of ` : "") + count(rows.length, "edge");
  $("previous").disabled = start === 0;
  $("next").disabled = start + PAGE >= rows.length;
}
renderers.push(drawTable);

function turnTo(page) {
  listing.page = page;
  drawTable();
}
for (const column of columns) {
  column.header = html("th", alignment(column), html("button", {}, column.title));
  column.header.addEventListener("click", () => {
    Object.assign(listing, { column, direction: listing.column === column ? -listing.direction : 1 });
    turnTo(0);
  });
}
$("table").tHead.append(html("tr", {}, ...columns.map(({ header }) => header)));
$("table").addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches("tr") && target.click());
$("filter").addEventListener("input", () => turnTo(0));
$("previous").addEventListener("click", () => turnTo(listing.page - 1));
$("next").addEventListener("click", () => turnTo(listing.page + 1));
$("question")?.addEventListener("input", ({ target }) => {
  listing.page = 0;
  update({ questions: target.value.split(" ") });
});
$("level")?.addEventListener("input", ({ target }) => {
  listing.page = 0;
  update({ level: target.value === "" ? data.fdr : target.valueAsNumber });
});
