// Draws the data in the page, and then that which the server offers. All text goes in as text nodes.
"use strict";

const ROWS_PER_PAGE = 50;
const MOST_LEASES = 12;
const SIGNS = { good: "✓", note: "→", warning: "!", bad: "✕" };
const TONES = {
  healthy: "good", current: "good", up: "good", pending: "note", draining: "note",
  degraded: "warning", behind: "warning", "read-only": "warning",
  "no-quorum": "bad", damaged: "bad", down: "bad",
};
const VERDICTS = {
  healthy: ["Healthy", "Every replica is current."],
  degraded: ["Degraded", "Pushes and fetches work, with less to spare."],
  "no-quorum": ["No quorum", "Some repositories refuse pushes."],
};

const byId = (id) => document.getElementById(id);
let data = JSON.parse(byId("data").textContent);
let page = 0;
const opened = new Set();

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.flat().filter(Boolean));
  return made;
}

const number = (value) => value.toLocaleString("en");
const badge = (state) => element("span", `badge ${TONES[state]}`, `${SIGNS[TONES[state]]} ${state}`);
const needsAttention = (repository) => repository.health !== "healthy";
const titleOf = (repository) => (repository.former_name ? `${repository.former_name} (removed)` : repository.name);
const utc = (seconds) => `${new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ")} UTC`;

function size(bytes) {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

// As of the scan, so that it does not depend on the browser's clock.
function ago(seconds) {
  const age = data.report.time - seconds;
  const [length, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([least]) => age >= least) ?? [];
  const shown = element("time", "muted", unit ? `${Math.floor(age / length)} ${unit} ago` : "just now");
  shown.title = utc(seconds);
  return shown;
}

function command(text) {
  const code = element("code", "", text);
  const copy = element("button", "", "Copy");
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
    }
  };
  return element("div", "command", code, copy);
}

// What has not changed stays in place, and so keeps the focus and the selection.
function fill(parent, children) {
  const isSame = children.length === parent.children.length &&
    children.every((child, index) => child.isEqualNode(parent.children[index]));
  if (!isSame) parent.replaceChildren(...children);
}

function drawVerdict(tone, title, text, totals = []) {
  document.title = `${SIGNS[tone]} ${title} · ${data.store} · Maka`;
  byId("overall").className = tone;
  fill(byId("verdict"), [
    element("span", "sign", SIGNS[tone]),
    element("div", "", element("h1", "", title), element("p", "", text)),
  ]);
  fill(byId("totals"), totals.map(([label, value]) =>
    element("div", "", element("dt", "", label), element("dd", "", value))));
}

function drawProblems(problems) {
  fill(byId("problems"), problems.map((problem) =>
    element("li", `card ${problem.level}`,
      element("div", "",
        element("b", "", element("span", "sign", SIGNS[problem.level]), problem.title),
        element("p", "muted", problem.advice)),
      problem.command && command(problem.command))));
}

function drawOverall({ health, nodes, repositories, problems }) {
  const count = (kind) => number(repositories.filter((repository) => repository.health === kind).length);
  drawVerdict(TONES[health], ...VERDICTS[health], [
    ["nodes up", `${nodes.filter((node) => node.up).length} of ${nodes.length}`],
    ["repositories", number(repositories.length)],
    ["healthy", count("healthy")],
    ["degraded", count("degraded")],
    ["without quorum", count("no-quorum")],
  ]);
  drawProblems(problems);
}

function nodeCard(node) {
  const state = !node.up ? "down" : node.draining ? "draining" : "up";
  const share = node.total_bytes ? 1 - node.free_bytes / node.total_bytes : 0;
  const used = element("div", share > 0.95 ? "bad" : "note");
  used.style.width = `${(100 * share).toFixed(1)}%`;
  return element("li", `card ${TONES[state]}`,
    element("div", "line", element("b", "", node.name), node.zone && element("span", "tag", node.zone), badge(state)),
    element("code", "muted", node.location || "lost"),
    element("div", "bar", used),
    element("div", "muted", node.up ? `${size(node.free_bytes)} free of ${size(node.total_bytes)}` : "space unknown"),
    element("div", "", `${number(node.replicas)} replica${node.replicas === 1 ? "" : "s"}`,
      node.weight !== 1 && ` · weight ${node.weight}`));
}

function detailsRow(repository, nodes) {
  const faults = repository.faults ?? {};
  const cell = element("td", "",
    element("p", "muted", `generation ${repository.generation}`,
      repository.lease_holder && ` · leased by ${repository.lease_holder}`),
    Object.entries(repository.replicas).map(([name, state]) => {
      const location = nodes.find((node) => node.name === name)?.location;
      return element("p", "", badge(state), " ", element("code", "", location ? `${location}/${repository.name}.git` : name),
        Object.hasOwn(faults, name) && `: ${faults[name].note}`);
    }),
    [...new Set(Object.values(faults).map((fault) => fault.command))].map(command));
  cell.colSpan = nodes.length + 2;
  return element("tr", "details", cell);
}

function repositoryRows(repository, nodes) {
  const { name, replicas } = repository;
  const toggle = element("button", "", titleOf(repository));
  toggle.value = name;
  toggle.setAttribute("aria-expanded", opened.has(name));
  const row = element("tr", "repository", element("th", "", toggle), element("td", "", badge(repository.health)),
    nodes.map((node) => element("td", "", Object.hasOwn(replicas, node.name) && badge(replicas[node.name]))));
  row.firstChild.scope = "row";
  return opened.has(name) ? [row, detailsRow(repository, nodes)] : [row];
}

// Only one page of rows is in the document, which keeps it quick with any number of repositories.
function drawGrid() {
  const { nodes, repositories } = data.report;
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const onlyTroubled = byId("attention").checked;
  const found = repositories.filter((repository) =>
    (!onlyTroubled || needsAttention(repository)) &&
    words.every((word) => titleOf(repository).toLowerCase().includes(word)));
  const matches = ["no-quorum", "degraded", "healthy"].flatMap((health) => found.filter((one) => one.health === health));
  const lastPage = Math.max(0, Math.ceil(matches.length / ROWS_PER_PAGE) - 1);
  page = Math.min(page, lastPage);
  const first = page * ROWS_PER_PAGE;
  const shown = matches.slice(first, first + ROWS_PER_PAGE);

  const headings = ["repository", "health", ...nodes.map((node) => node.name)];
  fill(byId("grid").tHead, [element("tr", "", headings.map((text) => element("th", "", text)))]);
  fill(byId("grid").tBodies[0], shown.flatMap((repository) => repositoryRows(repository, nodes)));
  byId("attention-count").textContent = number(repositories.filter(needsAttention).length);
  byId("range").textContent = shown.length
    ? `${number(first + 1)} to ${number(first + shown.length)} of ${number(matches.length)}`
    : repositories.length ? "No repository matches." : "No repositories yet: 'git maka create' makes one.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === lastPage;
}

function drawFeed(id, items, ifEmpty) {
  fill(byId(id), items.length ? items : [element("li", "muted", ifEmpty)]);
}

function eventItem(event) {
  const repository = data.report.repositories.find(({ name }) => name === event.repository);
  const changes = event.changes.map(({ ref, from, to }) =>
    element("code", "", `${ref.replace(/^refs\/heads\//, "")} ${from?.slice(0, 7) ?? "(new)"} → ${to?.slice(0, 7) ?? "(deleted)"}`));
  return element("li", "",
    element("div", "line", element("b", "", titleOf(repository)),
      event.kind !== "push" && element("span", "tag", event.kind, event.node && ` on ${event.node}`), ago(event.time)),
    changes,
    event.more_changes > 0 && element("p", "muted", `and ${number(event.more_changes)} more`),
    element("p", "muted", event.author));
}

function drawReport(report) {
  fill(byId("nodes"), report.nodes.map(nodeCard));
  drawGrid();
  const leased = report.repositories.filter((repository) => repository.lease_holder);
  const leases = leased.slice(0, MOST_LEASES).map((repository) =>
    element("li", "", element("b", "", titleOf(repository)), element("p", "muted", repository.lease_holder)));
  if (leased.length > MOST_LEASES) leases.push(element("li", "muted", `and ${leased.length - MOST_LEASES} more`));
  drawFeed("leases", leases, "Nobody holds one.");
  drawFeed("changes", report.changes.map(eventItem), "None yet.");
  drawFeed("repairs", report.repairs.map(eventItem), "None lately.");
}

function draw(hasLostServer = false) {
  const { report, failure } = data;
  byId("store").textContent = data.store;
  byId("version").textContent = data.version;
  byId("age").textContent = `${data.interval ? "scanned" : "snapshot of"} ${utc(data.time)}`;
  if (hasLostServer) {
    drawVerdict("warning", "Out of date", "The dashboard's server does not answer. This page keeps trying.");
    drawProblems([]);
  } else if (failure) {
    drawVerdict("bad", "Catalog unavailable", "Without it, pushes and fetches fail. The replicas are not harmed.");
    drawProblems([failure]);
  } else {
    drawOverall(report);
  }
  byId("report").hidden = !report;
  byId("outdated").hidden = !failure && !hasLostServer;
  if (report) {
    byId("outdated").textContent = `Below is the last known state, of ${utc(report.time)}.`;
    drawReport(report);
  }
}

async function refresh() {
  try {
    data = await (await fetch("data.json", { signal: AbortSignal.timeout(30000) })).json();
    draw();
  } catch {
    draw(true);
  }
  scheduleRefresh();
}

function scheduleRefresh() {
  if (data.interval) setTimeout(refresh, 1000 * Math.min(data.interval / 2, 30));
}

function turnTo(wanted) {
  page = wanted;
  drawGrid();
}

byId("search").oninput = byId("attention").onchange = () => turnTo(0);
byId("previous").onclick = () => turnTo(page - 1);
byId("next").onclick = () => turnTo(page + 1);
byId("grid").onclick = ({ target }) => {
  const name = target.closest("tr.repository")?.querySelector("button").value;
  if (!name) return;
  if (!opened.delete(name)) opened.add(name);
  drawGrid();
  [...byId("grid").querySelectorAll("th button")].find((button) => button.value === name).focus();
};
document.onkeydown = (event) => {
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
};
draw();
scheduleRefresh();
