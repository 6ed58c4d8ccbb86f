// The panel beside the drawing: a variable's neighbours, a module's members, an edge's estimates.

const MOST_LISTED = 200;
const cells = (...contents) => contents.map((content, i) => html("td", i ? { class: "number" } : {}, content));
const muted = (text) => html("p", { class: "muted" }, text);
const overflow = (n) => (n > MOST_LISTED ? [muted(`The first ${MOST_LISTED} are listed.`)] : []);

function variableDetails(variable) {
  const rows = rowsOf(variable);
  const module = nodes.module[variable] ? `, in module ${nodes.module[variable]}` : "";
  const listed = rows.slice(0, MOST_LISTED).map((row) => html("tr", { "data-edge": row },
    ...cells(nameButton(otherEnd(row, variable)), data.strokes[state.view.strokes[row]].label.split(",")[0], valueText(state.view.sizes[row]))));
  return [
    html("h3", {}, nodes.names[variable]),
    muted(`${count(nodes.degree[variable], "edge")} in the network${module}; ${count(rows.length, "neighbour")} in this view.`),
    html("table", {}, ...listed),
    ...overflow(rows.length),
    ...(rows.length ? [muted(`Numbers are the size of the ${state.view.quantity}. Click one for the estimates behind it.`)] : []),
  ];
}

function moduleDetails(module) {
  const members = nodes.module.flatMap((own, i) => (own === module ? [i] : [])).sort((a, b) => nodes.degree[b] - nodes.degree[a]);
  const listed = members.slice(0, MOST_LISTED).map((i) => html("tr", {}, ...cells(nameButton(i), count(nodes.degree[i], "edge"))));
  return [html("h3", {}, `Module ${module}`), muted(count(members.length, "variable")), html("table", {}, ...listed), ...overflow(members.length)];
}

function intervalBar(value, low, high, limit) {
  const x = (at) => 45 + (41 * at) / limit;
  return svg("svg", { width: 90, height: 24 },
    svg("line", { x1: 45, x2: 45, y1: 0, y2: 24, stroke: colors.grey }),
    svg("line", { x1: x(low), x2: x(high), y1: 12, y2: 12, stroke: colors.ink, "stroke-width": 2 }),
    svg("circle", { cx: x(value), cy: 12, r: 3.5, fill: colors.ink }));
}

function edgeDetails(row) {
  const values = edges.values[row];
  const [lows, highs] = tested ? [edges.low[row], edges.high[row]] : [values.map(() => 0), values];
  const limit = Math.max(...lows.map(Math.abs), ...highs.map(Math.abs)) || 1;
  const listed = groups.map((group, k) => {
    if (values[k] === null) return html("tr", {}, ...cells(group, "", "not measured"));
    const interval = tested ? html("div", { class: "muted" }, `${valueText(lows[k])} to ${valueText(highs[k])}`) : "";
    return html("tr", {}, ...cells(group, intervalBar(values[k], lows[k], highs[k], limit), html("div", {}, valueText(values[k]), interval)));
  });
  const verdicts = !tested ? [] : [
    `Status: ${edges.status[row]}.${edges.stands_out[row] && ` ${edges.stands_out[row]} stands out.`}`,
    `q-value of a link: ${qText(edges.q_value[row])}`,
    ...(edges.q_difference[row] === null ? [] : [`q-value of a difference: ${qText(edges.q_difference[row])}`]),
  ];
  const [source, target] = edges.ends[row];
  return [
    html("h3", {}, nameButton(source), " – ", nameButton(target)),
    muted(tested ? "Partial correlation and its 95% interval. The upright line is zero." : "The fitted weight, which the penalty shrinks."),
    html("table", {}, ...listed),
    ...verdicts.map((text) => html("p", {}, text)),
  ];
}

function details() {
  if (state.edge !== null) return edgeDetails(state.edge);
  if (state.variable !== null) return variableDetails(state.variable);
  if (state.module !== null) return moduleDetails(state.module);
  return [muted("Click a variable for its neighbours, or an edge for its estimates. Zoom in to see more names.")];
}
renderers.push(() => $("details").replaceChildren(...details()));
