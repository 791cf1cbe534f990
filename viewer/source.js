// The source with the block's profile beside it, and the findings.

const COLUMNS = [
  ["instr", "Instructions, each counted once for a warp", ([instructions]) => [instructions]],
  ["sect", "Sectors of global memory; marked where half as many would do", ([, , used, needed]) => [used, used >= 2 * needed]],
  ["confl", "Bank conflicts in shared memory", ([, , , , conflicts]) => [conflicts, true]],
  ["div", "Divergent branches", ([, , , , , divergent]) => [divergent]]];
const LONGEST_GAP = 7; // between lines that ran; the lines in a longer one are left out

class Source {
  constructor(block, onLine) {
    this.rows = new Map();
    const files = [...new Set(block.places.map((place) => place.file))];
    byId("source").replaceChildren(
      ...files.filter((file) => Object.values(run.source[file]).some(Boolean)).flatMap((file) => [
        element("h2", { title: file }, file.split("/").at(-1)), this.table(block, file, onLine)]),
      element("p", { className: "faint" }, "This block's instructions, sectors, bank conflicts and divergent branches. Click a line to go to its next step."));
  }

  table(block, file, onLine) {
    const places = new Map(block.places.filter((place) => place.file === file).map((place) => [place.line, place]));
    const stepped = new Set(block.steps.map((step) => step.place));
    const ran = [...places.keys()].sort((a, b) => a - b);
    const lines = Object.keys(run.source[file]).map(Number).filter((line) =>
      ran.find((k) => k >= line) - ran.findLast((k) => k <= line) <= LONGEST_GAP);
    const rows = lines.flatMap((line, k) => {
      const place = places.get(line);
      const isCited = block.findings.some((f) => f.locations.some((l) => l.file === file && l.line === line));
      const counts = COLUMNS.map(([, , count]) => {
        const [value, isCostly] = place ? count(place.counts) : [0];
        return element("td", { className: value && isCostly ? "costly" : "" }, value ? String(value) : "");
      });
      const row = element("tr", {}, counts, element("td", { className: "number" }, String(line)),
        element("td", { className: "code" }, run.source[file][line]));
      row.classList.toggle("cited", isCited);
      row.classList.toggle("ran", Boolean(place));
      if (stepped.has(place)) {
        row.classList.add("stepped");
        row.tabIndex = 0;
        row.onclick = () => onLine(place);
        row.onkeydown = (event) => event.key !== "Enter" || onLine(place);
      }
      this.rows.set(place, row);
      return k && line > lines[k - 1] + 1 ? [element("tr", {}, element("td", { colSpan: COLUMNS.length + 1 }, "⋮")), row] : [row];
    });
    return element("table", {}, element("tr", {},
      COLUMNS.map(([name, title]) => element("th", { title, scope: "col" }, name))), rows);
  }

  show(step, focus) {
    const touched = new Set(focus?.accesses.map((access) => access.step.place));
    for (const [place, row] of this.rows) {
      row.classList.toggle("lit", Boolean(step) && step.place === place);
      row.classList.toggle("touched", touched.has(place));
    }
    if (step) this.rows.get(step.place)?.scrollIntoView({ block: "nearest" });
  }
}

function showFindings(block, onPick) {
  const others = run.report.findings.length - block.findings.length;
  byId("findings").replaceChildren(
    element("h2", {}, block.findings.length ? counted(block.findings.length, "finding") : "No findings in this kernel"),
    ...block.findings.map((finding) => element("button", { className: "finding", onclick: () => onPick({ finding }) },
      element("b", {}, `${finding.severity}: ${finding.message}`),
      finding.locations.map((l) => element("span", {}, `line ${l.line}: ${l.message}`)),
      element("span", { className: "faint" }, finding.hint))),
    others ? element("p", { className: "faint" }, `Other kernels have ${counted(others, "finding")}.`) : "");
}
