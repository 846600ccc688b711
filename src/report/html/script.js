"use strict";
// Data reaches the page only as text nodes and attribute values, never as markup.

const ROWS_PER_PAGE = 200;
const WORST_ERRORS = 15;
const PICTURE_PIXELS = 300;
const PICTURE_LEGEND = "In the difference, red is wrong. Slate is not checked. Layers and slices go right, " +
  "and levels down. A wrong alpha or stencil lies below, in gray.";
const TONES = ["bad", "known", "pass", "skip"];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const failures = new Map(Object.entries(data.failures));
const accuracy = new Map(Object.entries(data.accuracy));
const groupOf = new Map(data.groups.flatMap(({ title, cases }) => cases.map((name) => [name, title])));
const numbers = new Intl.NumberFormat("en");
const number = (value) => numbers.format(value);
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const short = (value) => {
  const size = Math.abs(value);
  return size !== 0 && (size < 1e-3 || size >= 1e5) ? value.toExponential(1) : String(Number(value.toPrecision(3)));
};

function toneOf(status) {
  if (data.unexpected.includes(status)) return "bad";
  return { Pass: "pass", Skip: "skip" }[status] ?? "known";
}

// Unexpected results come first. The sort is stable, so names stay in order.
const cases = data.cases
  .map(([name, suiteLength, status, milliseconds, values, reason]) => ({
    name, status, milliseconds, values, reason,
    group: groupOf.get(name),
    suite: name.slice(0, suiteLength),
    rank: TONES.indexOf(toneOf(status)),
    text: `${name} ${reason}`.toLowerCase(),
  }))
  .sort((one, other) => one.rank - other.rank);

function groups(items, key) {
  const grouped = new Map();
  for (const item of items) {
    if (!grouped.has(item[key])) grouped.set(item[key], []);
    grouped.get(item[key]).push(item);
  }
  return [...grouped];
}

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The view lives in the address, so that a search can be linked to.
let view = new URLSearchParams(location.hash.slice(1));
let matches = [];

function choose(changes) {
  for (const [key, value] of Object.entries(changes)) {
    if (value) view.set(key, value);
    else view.delete(key);
  }
  history.replaceState(null, "", `#${view}`);
  drawCases();
}

function toggle(key, value, ...children) {
  const click = () => choose({ [key]: view.get(key) === value ? "" : value });
  return html("button", { type: "button", "data-key": key, "data-value": value, click }, ...children);
}

function drawHeader() {
  const { device, driver, vulkan, cts_gen } = data.info;
  document.title = `cts-gen: ${device}`;
  byId("device").append(device);
  byId("about").append(`Driver ${driver} · Vulkan ${vulkan} · cts-gen ${cts_gen}`);
  const bad = cases.filter((one) => one.rank === 0).length;
  const values = cases.reduce((sum, one) => sum + one.values, 0);
  byId("verdict").append(
    html("b", { class: bad ? "bad" : "pass" }, bad ? count(bad, "unexpected result") : "Nothing unexpected"),
    ` in ${count(cases.length, "case")}, with ${count(values, "value")} checked`,
  );
  for (const caveat of data.caveats) {
    byId("verdict").before(html("p", { class: "caveat" }, html("b", { class: "bad" }, caveat)));
  }
  for (const [status, members] of groups(cases, "status")) {
    const label = html("span", { class: `status ${toneOf(status)}` }, status);
    byId("statuses").append(toggle("status", status, label, ` ${number(members.length)}`));
  }
}

function showCases(changes) {
  choose({ q: "", suite: "", status: "", group: "", ...changes });
  byId("cases-section").scrollIntoView();
}

function drawGroups() {
  byId("groups").hidden = data.groups.length === 0;
  for (const { title, line, example, command } of data.groups.slice(0, ROWS_PER_PAGE)) {
    const all = () => (view.get("group") === title ? choose({ group: "" }) : showCases({ group: title }));
    const one = () => showCases({ q: example, group: title });
    byId("groups").append(html("div", { class: "group" },
      html("button", { type: "button", "data-key": "group", "data-value": title, click: all }, line),
      html("p", {}, "For example ", html("button", { type: "button", class: "name", click: one }, example)),
      html("pre", { class: "command" }, command ?? "")));
  }
  const more = data.groups.length - ROWS_PER_PAGE;
  if (more > 0) byId("groups").append(html("p", { class: "quiet" }, `and ${number(more)} more, in groups.json`));
}

function drawMap() {
  for (const [suite, members] of groups(cases, "suite").sort(([one], [other]) => (one < other ? -1 : 1))) {
    const parts = groups(members, "status");
    const segment = ([status, some]) => html("span", { class: toneOf(status), style: `flex: ${some.length}` });
    const totals = parts.map(([status, some]) => `${number(some.length)} ${status}`).join(", ");
    const bar = html("div", { class: "bar" }, ...parts.map(segment));
    byId("map").append(toggle("suite", suite, suite, bar, html("div", { class: "quiet" }, totals)));
  }
}

function drawSideTable(id, rows) {
  const row = ([figure, label, q]) => {
    const click = () => showCases({ q });
    return html("tr", {}, html("td", {}, figure), html("td", {}, html("button", { type: "button", click }, label)));
  };
  byId(id).hidden = rows.length === 0;
  byId(id).append(html("table", {}, ...rows.map(row)));
}

// Each point is the worst error in one band of the input's bit patterns, so binades are equally wide.
function plot(points) {
  const [width, height, left, top, bottom] = [680, 190, 56, 10, 34];
  const rank = (input) => Math.sign(input) * new Uint32Array(new Float32Array([Math.abs(input)]).buffer)[0];
  const [low, high] = [rank(points[0][0]), rank(points.at(-1)[0])];
  const most = Math.max(0.5, ...points.map(([, error]) => error));
  const x = (input) => left + 8 + ((rank(input) - low) / (high - low || 1)) * (width - left - 44);
  const y = (error) => height - bottom - (error / most) * (height - bottom - top);
  const chart = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Error against input" });
  for (const error of [0, most / 2, most]) {
    chart.append(
      svg("line", { x1: left, x2: width - 28, y1: y(error), y2: y(error) }),
      svg("text", { x: left - 6, y: y(error) + 4, "text-anchor": "end" }, short(error)),
    );
  }
  let labelled = -Infinity;
  for (const [input, error] of points) {
    chart.append(svg("circle", { cx: x(input), cy: y(error), r: 2.5 }, svg("title", {}, `${error} ULP at ${input}`)));
    if (x(input) - labelled < 80) continue;
    labelled = x(input);
    chart.append(svg("text", { x: labelled, y: height - 18, "text-anchor": "middle" }, short(input)));
  }
  chart.append(svg("text", { x: (left + width) / 2, y: height - 2, "text-anchor": "middle" }, "first input"));
  return chart;
}

// A small image is enlarged by a whole number, so that all texels are equally wide.
function picture([kind, address]) {
  const load = ({ target }) => {
    const zoom = Math.floor(PICTURE_PIXELS / Math.max(target.naturalWidth, target.naturalHeight));
    target.style.width = `${zoom ? target.naturalWidth * zoom : Math.min(target.naturalWidth, PICTURE_PIXELS)}px`;
  };
  const source = address.startsWith("data:") ? address : address.split("/").map(encodeURIComponent).join("/");
  return html("figure", {}, html("img", { load, src: source, alt: kind }), html("figcaption", {}, kind));
}

function wrongValues({ buffer, wrong, total, first, subgroup }, pictures) {
  const cells = ({ place, inputs, actual, allowed }, isWrong) => [
    html("td", {}, place),
    html("td", {}, inputs.map(([name, text]) => `${name} = ${text}`).join("\n")),
    html("td", isWrong ? { class: "bad" } : {}, actual),
    html("td", {}, allowed),
  ];
  const table = (labels, rows) =>
    html("table", {},
      html("tr", {}, ...[...labels, "Place", "Inputs", "Actual", "Allowed"].map((label) => html("th", {}, label))),
      ...rows.map((row) => html("tr", {}, ...row)));
  const ofLane = ({ lane, active, wrong: isWrong, value }) =>
    [html("td", {}, String(lane)), html("td", {}, active ? "yes" : "no"), ...cells(value, isWrong)];
  const title = `${number(wrong)} of ${count(total, "value")} wrong in ${buffer}`;
  const parts = [html("h3", {}, title), table([], first.map((value) => cells(value, true)))];
  if (pictures) {
    const legend = html("p", { class: "quiet" }, PICTURE_LEGEND);
    parts.splice(1, 0, html("div", { class: "pictures" }, ...pictures.map(picture)), legend);
  }
  if (subgroup) {
    parts.push(html("h3", {}, `The subgroup of ${first[0].place}`), table(["Lane", "Active"], subgroup.map(ofLane)));
  }
  return parts;
}

function caseBody({ name }) {
  const body = html("div", { class: "body" });
  const [failure, errors] = [failures.get(name), accuracy.get(name)];
  // A buffer may have several tables, and its pictures go with the first.
  const pictures = new Map(Object.entries(failure?.pictures ?? {}));
  for (const mismatch of failure?.mismatches ?? []) {
    body.append(...wrongValues(mismatch, pictures.get(mismatch.buffer)));
    pictures.delete(mismatch.buffer);
  }
  if (errors) body.append(html("h3", {}, `Error in ULPs: at worst ${short(errors.worst_ulps)}`));
  if (errors?.plot.length) body.append(plot(errors.plot));
  if (!failure) return body;
  if (failure.notes) body.append(html("h3", {}, "Notes"), html("pre", {}, failure.notes));
  if (failure.log) body.append(html("h3", {}, "Log"), html("pre", {}, failure.log));
  body.append(html("h3", {}, "Rerun"), html("pre", { class: "command" }, failure.rerun));
  const assembly = failure.assembly ?? `Not in this page: see cts-gen show ${name}`;
  body.append(html("details", {}, html("summary", {}, "Assembly"), html("pre", {}, assembly)));
  return body;
}

function caseRow(one, open) {
  const line = [
    html("span", { class: `status ${TONES[one.rank]}` }, one.status),
    html("span", { class: "name" }, one.name),
    html("span", { class: "quiet" }, one.reason || `${count(one.values, "value")}, ${number(one.milliseconds)} ms`),
  ];
  if (!failures.has(one.name) && !accuracy.has(one.name)) return html("div", { class: "case" }, ...line);
  const row = html("details", { class: "case" }, html("summary", {}, ...line));
  const fill = () => row.children.length === 1 && row.append(caseBody(one));
  row.addEventListener("toggle", fill);
  row.open = open;
  if (open) fill();
  return row;
}

function drawMoreCases() {
  const shown = byId("cases").children.length;
  const opens = (one, index) => shown + index === 0 && (one.rank === 0 || view.has("q"));
  const page = matches.slice(shown, shown + ROWS_PER_PAGE);
  byId("cases").append(...page.map((one, index) => caseRow(one, opens(one, index))));
  byId("more").hidden = shown + page.length === matches.length;
}

function drawCases() {
  const [query, suite, status, group] = ["q", "suite", "status", "group"].map((key) => view.get(key) ?? "");
  const words = query.toLowerCase().split(/\s+/);
  const wanted = Object.entries({ suite, status, group }).filter(([, value]) => value);
  const chosen = (one) => wanted.every(([key, value]) => one[key] === value);
  matches = cases.filter((one) => chosen(one) && words.every((word) => one.text.includes(word)));
  if (byId("search").value !== query) byId("search").value = query;
  for (const button of document.querySelectorAll("[data-key]")) {
    button.setAttribute("aria-pressed", view.get(button.dataset.key) === button.dataset.value);
  }
  const within = `${suite && ` in ${suite}`}${group && `, in the group ${group}`}`;
  byId("found").textContent = `${number(matches.length)} of ${count(cases.length, "case")}${within}`;
  byId("cases").replaceChildren();
  drawMoreCases();
}

drawHeader();
drawGroups();
drawMap();
drawSideTable("skips", data.skips.map(([cause, total]) => [number(total), cause, cause]));
const worst = [...accuracy].sort(([, one], [, other]) => other.worst_ulps - one.worst_ulps).slice(0, WORST_ERRORS);
drawSideTable("errors", worst.map(([name, { worst_ulps }]) => [`${short(worst_ulps)} ULP`, name, name]));
drawCases();
byId("search").addEventListener("input", (event) => choose({ q: event.target.value }));
byId("more").addEventListener("click", drawMoreCases);
addEventListener("hashchange", () => {
  view = new URLSearchParams(location.hash.slice(1));
  drawCases();
});
