// Draws status.json. Whatever the daemon says goes in as text nodes, never as markup.

const REFRESH_MS = 2000;
const PATIENCE_MS = 10000;
const ROWS_SHOWN = 8;
const FINDINGS = ["duplicates", "misplaced", "damaged", "miscounted", "gaps", "overlaps"];

const byId = (id) => document.getElementById(id);
const fill = (id, ...children) => byId(id).replaceChildren(...children);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const faint = (text) => element("p", "faint", text);
const figure = (label, value, tone = "") =>
  element("div", "", element("dt", "", label), element("dd", tone, value));

function table(headings, rows) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  return element("table", "", row("th", headings), ...rows.map((cells) => row("td", cells)));
}

const exact = (number) => number.toLocaleString("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const mebibytes = (bytes) => exact(Math.round(bytes / 2 ** 20));
const counted = (number, noun) => `${exact(number)} ${noun}${number === 1 ? "" : "s"}`;

function duration(us) {
  const units = [[3600e6, "h"], [60e6, "min"], [1e6, "s"], [1e3, "ms"]];
  const [size, unit] = units.find(([least]) => us >= least) ?? [1, "µs"];
  return us === 0 ? "0" : `${Number((us / size).toPrecision(3))} ${unit}`;
}

const perSecond = (count, ms) => (ms > 0 ? Math.round((count * 1000) / ms) : 0);
const findingsOf = (audit) => FINDINGS.reduce((sum, kind) => sum + audit[kind], 0);

// The verdict.

function problemsOf({ shards, map, work, totals }) {
  const problems = [];
  const add = (applies, tone, text) => applies && problems.push({ tone, text });
  for (const { shard, state, problem } of shards) {
    add(state === "silent", "bad", `Shard ${shard} does not answer. The totals miss it.`);
    add(state === "out-of-service", "bad",
      `Shard ${shard} is out of service: ${problem ?? "the daemon's log names the cause"}.`);
  }
  add(!map, "bad", "The steward does not answer, so ranges, moves and the audit are unknown.");
  add(work?.audit && findingsOf(work.audit) > 0, "bad", "The last audit found faults.");
  add(map?.quarantines.length, "warn", "Some names are quarantined. The command dibs quarantine lists them.");
  add(totals.closed, "warn", "The store or a namespace is closed: no name in it counts as free.");
  add(totals.held_leap_ms, "warn",
    `The wall clock has leapt ${duration(totals.held_leap_ms * 1000)} ahead, and is not followed.`);
  return problems;
}

function drawVerdict(tone, text, problems) {
  byId("verdict").className = `badge ${tone}`;
  fill("verdict", text);
  fill("problems", ...problems.map((problem) => element("li", problem.tone, problem.text)));
}

function drawHealth(status) {
  const problems = problemsOf(status);
  if (problems.some(({ tone }) => tone === "bad")) drawVerdict("bad", "Degraded", problems);
  else if (problems.length > 0) drawVerdict("warn", "Needs attention", problems);
  else drawVerdict("good", "Healthy", problems);
}

function drawTotals({ totals }, now) {
  const ended = totals.confirmed + totals.expired;
  fill("totals",
    figure(totals.partial ? "Names (partial)" : "Names", exact(totals.names)),
    figure("Reservations", exact(totals.reservations)),
    figure("Confirmation rate", ended ? `${Math.round((100 * totals.confirmed) / ended)}%` : "–"),
    figure("Requests a second", exact(now?.requests ?? 0)),
    figure("p99 latency", now?.p99 ? duration(now.p99) : "–"),
    figure("Connections", exact(totals.connections)),
    figure(`Memory, of ${mebibytes(totals.budget_bytes)} MiB`, `${mebibytes(totals.resident_bytes)} MiB`));
}

// The heat map: a lane for each shard, with each range at its place among the hashes.

const placeOf = (hash) => (100 * parseInt(hash, 16)) / 2 ** 64;
const heatOf = (share) => `hsl(${48 - 44 * share} 92% ${88 - 46 * share}%)`;

function block({ start, end }, className, title) {
  const width = placeOf(end) - placeOf(start);
  const made = element("div", `range ${className} ${width < 0.3 ? "narrow" : ""}`);
  made.style.left = `${placeOf(start)}%`;
  made.style.width = `${width}%`;
  made.title = `${start} to ${end}\n${title}`;
  return made;
}

function heatBlock(range, share, label) {
  const made = block(range, range.state,
    `${range.state}, ${counted(range.names, "name")}\n` +
    `${exact(range.rate)} requests a second, p99 ${duration(range.p99_us)}`);
  made.style.backgroundColor = heatOf(share);
  made.style.color = share > 0.75 ? "#fff" : "#2b1a05";
  const width = ((placeOf(range.end) - placeOf(range.start)) / 100) * byId("heat").clientWidth;
  if (range.state !== "unavailable" && width > 8 * label.length + 6) made.append(label);
  return made;
}

function rangesOf({ map, load }) {
  const loads = new Map(load?.ranges.map((range) => [range.start, range]));
  return map.ranges.map((range) => {
    const { requests = 0, p99_us = 0 } = loads.get(range.start) ?? {};
    return { ...range, p99_us, rate: perSecond(requests, load?.window_ms) };
  });
}

function drawScale(hottest) {
  const ramp = element("span", "swatch ramp");
  ramp.style.background = `linear-gradient(to right, ${[0, 0.5, 1].map(heatOf)})`;
  fill("scale", faint("0"), ramp, faint(hottest), element("span", "swatch moving"), faint("moving"),
    element("span", "swatch aside"), faint("quarantined or unavailable"));
}

function drawHeat(status) {
  const { map, shards } = status;
  if (!map) return ["heat", "scale", "map-note"].forEach((id) => fill(id));
  const ranges = rangesOf(status);
  const measure = byId("measure").value;
  const format = measure === "p99_us" ? duration : short;
  const most = Math.max(1, ...ranges.map((range) => range[measure]));
  const lanes = shards.map(() => element("div", "lane"));
  for (const range of ranges)
    lanes[range.shard].append(heatBlock(range, range[measure] / most, format(range[measure])));
  for (const quarantine of map.quarantines) {
    const { shard } = ranges.findLast((range) => range.start <= quarantine.start);
    lanes[shard].append(block(quarantine, "aside", `quarantined: ${quarantine.cause}`));
  }
  if (map.move) lanes[map.move.to].prepend(block(map.move, "arriving", "moving here"));

  const axis = element("div", "axis", ...["00…", "40…", "80…", "c0…", "ff…"].map(faint));
  byId("heat").className = shards.length > 8 ? "many" : "";
  fill("heat", ...lanes.flatMap((lane, shard) => [faint(`shard ${shard}`), lane]), faint("hash"), axis);
  fill("map-note", `${counted(ranges.length, "range")} · epoch ${map.epoch} · ` +
    `balancer ${map.balancer ? "on" : "off"}`);
  drawScale(format(most));
}

// The charts.

const pointsOf = (history) =>
  history.map(([agoMs, spanMs, requests, refusals, errors, p50, p99]) => ({
    ago: agoMs / 1000,
    requests: perSecond(requests, spanMs),
    refusals: perSecond(refusals, spanMs),
    errors: perSecond(errors, spanMs),
    p50: requests > 0 ? p50 : null,
    p99: requests > 0 ? p99 : null,
  }));

// A scale has the values to mark, and tells what share of the height a value is at.
function linearScale(values) {
  const most = Math.max(4, ...values);
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = Math.max(1, [1, 2, 5, 10].find((factor) => 5 * factor * power >= most) * power);
  const marks = Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => i * step);
  return { marks, share: (value) => value / marks.at(-1) };
}

// So that one slow second does not flatten all the others.
function logScale(values) {
  const low = Math.floor(Math.log10(Math.min(100, ...values)));
  const high = Math.ceil(Math.log10(Math.max(1000, ...values)));
  const marks = Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i));
  return { marks, share: (value) => (Math.log10(value) - low) / (high - low) };
}

// A second without a value breaks the line.
function trace(points, key, x, y) {
  return points.map((point, i) => {
    if (point[key] === null) return "";
    const at = `${x(point.ago)} ${y(point[key])}`;
    return i > 0 && points[i - 1][key] !== null ? `L${at}` : `M${at}h0`;
  }).join("");
}

function drawChart(id, points, tones, scaleOf, format) {
  const [left, right, top, bottom] = [54, byId(id).clientWidth - 14, 8, 148];
  const lines = Object.entries(tones);
  const seconds = points[0]?.ago > 60 ? 300 : 60;
  const shown = points.filter(({ ago }) => ago <= seconds);
  const scale = scaleOf(shown.flatMap((point) => lines.flatMap(([key]) => point[key] ?? [])));
  const x = (ago) => right - ((right - left) * ago) / seconds;
  const y = (value) => bottom - (bottom - top) * scale.share(value);
  const chart = shape("svg", { role: "img", "aria-label": `${id} over the last ${seconds} seconds` });
  for (const value of scale.marks)
    chart.append(shape("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
      shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, format(value)));
  for (let ago = 0; ago <= seconds; ago += seconds === 60 ? 15 : 60)
    chart.append(shape("text", { x: x(ago), y: bottom + 17, "text-anchor": "middle" },
      ago === 0 ? "now" : `−${duration(ago * 1e6)}`));
  chart.append(...lines.map(([key, tone]) => shape("path", { class: tone, d: trace(shown, key, x, y) })).reverse());
  fill(id, chart);
  fill(`${id}-key`, ...lines.map(([key, tone]) => element("span", tone, `● ${key}`)));
}

// The rest.

const routeOf = (move) => `${move.start.slice(0, 6)}… shard ${move.from} → ${move.to}`;
const claimsOf = (move) => exact(move.source_claims + move.target_claims);

function progressOf(move) {
  const bar = element("progress", "");
  bar.max = Math.max(1, move.records);
  bar.value = move.copied;
  return [
    element("p", "blue", `${routeOf(move)}: ${move.phase}, ${exact(move.copied)} of ` +
      `${counted(move.records, "record")}, ${claimsOf(move)} claims meanwhile`),
    bar,
  ];
}

function drawMoves({ map, work, jobs }) {
  const rows = jobs.filter((job) => job.move && job.state !== "running").reverse()
    .slice(0, ROWS_SHOWN).map(({ kind, state, message, move }) => {
      const outcome = element("span", state === "done" ? "good" : "warn", state);
      outcome.title = message ?? "";
      return [kind, routeOf(move), exact(move.records), claimsOf(move), duration(move.pause_us), outcome];
    });
  fill("moves", ...(map?.move ? progressOf(map.move) : [faint(map ? "Nothing is moving." : "Unknown.")]),
    rows.length > 0 ? table(["job", "last move", "records", "claims", "pause", "state"], rows) : "");
  fill("moves-note", work ? `${work.moves.done} done · ${work.moves.aborted} aborted` : "");
}

function drawAudit({ work }) {
  const audit = work?.audit;
  fill("audit-note", audit ? `${duration(Math.round(work.audit_age_ms / 1000) * 1e6 || 1e6)} ago` : "");
  if (!audit)
    return fill("audit", faint(work ? "None has ended yet. The first begins a minute after the start." : "Unknown."));
  const findings = findingsOf(audit);
  const [tone, verdict] = findings > 0 ? ["bad", counted(findings, "finding")]
    : audit.partial ? ["warn", "Partial, with no findings"] : ["good", "Clean"];
  fill("audit", element("p", `headline ${tone}`, `${verdict}: ${counted(audit.names, "name")} checked`),
    element("dl", "", ...FINDINGS.map((kind) => figure(kind, exact(audit[kind]), audit[kind] ? "bad" : ""))));
}

function drawShards({ shards, load }) {
  const rows = shards.map(({ shard, state, names, backlog }) => {
    const meter = load?.shards.find((each) => each.shard === shard);
    return [shard, element("span", state === "serving" ? "good" : "bad", state),
      names === undefined ? "–" : exact(names),
      meter ? exact(perSecond(meter.requests, load.window_ms)) : "–",
      ...["p50_us", "p99_us"].map((key) => (meter?.requests ? duration(meter[key]) : "–")),
      backlog ?? "–"];
  });
  fill("shards", table(["shard", "state", "names", "requests/s", "p50", "p99", "to compact"], rows));
}

// Control and direction characters would otherwise hide, or rearrange their neighbours.
const legible = (text) =>
  text.replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);

function drawNames({ admin, load }) {
  const rows = (load?.names ?? []).slice(0, ROWS_SHOWN).map(({ name, namespace, tenant, shard, requests }) =>
    [legible(name), legible(tenant ? `${namespace}/${tenant}` : namespace), shard,
      exact(perSecond(requests, load.window_ms))]);
  fill("names", rows.length > 0 ? table(["name", "namespace", "shard", "requests/s"], rows)
    : faint(admin ? "No name stands out." : "Names are personal data. Enter an admin token to see them."));
}

function draw(status) {
  const points = pointsOf(status.history);
  fill("version", status.version);
  drawTotals(status, points.at(-1));
  drawChart("rates", points, { requests: "blue", refusals: "grey", errors: "bad" }, linearScale, short);
  drawChart("latencies", points, { p50: "blue", p99: "warn" }, logScale, duration);
  for (const part of [drawHeat, drawMoves, drawAudit, drawShards, drawNames, drawHealth]) part(status);
}

// The token is kept here alone, so that it goes with the tab.
let token = "";
let latest = null;
let timer;

function drawFailure(verdict, text) {
  fill("names");
  drawVerdict("bad", verdict, [{ tone: "bad", text }]);
}

async function refresh() {
  const reply = await fetch("status.json", {
    headers: token ? { Authorization: `Bearer ${encodeURIComponent(token)}` } : {},
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  latest = reply?.ok ? await reply.json().catch(() => null) : null;
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
  document.querySelector("main").classList.toggle("stale", !latest);
  if (latest) draw(latest);
  else if (reply?.status === 401) drawFailure("Locked", token ? "That token is not valid." : "Enter a token.");
  else drawFailure("Unreachable", "The daemon does not answer. What is below is out of date.");
}

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  token = byId("token").value.trim();
  byId("token").value = "";
  refresh();
});
byId("measure").addEventListener("change", () => latest && draw(latest));
addEventListener("resize", () => latest && draw(latest));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
