// Shows the source, with the block's counts beside each line, and the findings.

// `field` is a count of a line, from readLine. A count that `isCostly` is shown in red.
const COLUMNS = [
  {
    name: "instr",
    title: "Instructions, each counted once for a warp",
    field: "instructions",
  },
  {
    name: "sect",
    title: "Sectors of global memory; red where half as many would do",
    field: "sectors",
    isCostly: (line) => line.sectors >= 2 * line.neededSectors,
  },
  {
    name: "confl",
    title: "Bank conflicts in shared memory",
    field: "conflicts",
    isCostly: () => true,
  },
  {
    name: "div",
    title: "Divergent branches",
    field: "divergent",
  },
];

// The lines between two that ran are left out if those two are further apart than this.
const MAX_LINE_GAP = 7;

// The numbers of the lines to show, of those that the page has. `ran` is in rising order.
function shownLines(file, ran) {
  return Object.keys(run.source[file]).map(Number).filter((number) => {
    const before = ran.findLast((other) => other <= number);
    const after = ran.find((other) => other >= number);
    return before !== undefined && after !== undefined && after - before <= MAX_LINE_GAP;
  });
}

// `line` is undefined if it did not run.
function countCell(column, line) {
  const count = line?.[column.field];
  if (!count) return element("td");
  return element("td", { className: column.isCostly?.(line) ? "costly" : "" }, String(count));
}

class Source {
  // `onLine` is called with a line that has steps when it is clicked.
  constructor(block, onLine) {
    this.block = block;
    this.onLine = onLine;
    this.linesWithSteps = new Set(block.steps.map((step) => step.line));
    this.rows = new Map(); // by line, for those that ran

    const files = [...new Set(block.lines.map((line) => line.file))];
    const hasText = (file) => Object.values(run.source[file]).some(Boolean);
    const sections = files.filter(hasText).flatMap((file) => [
      element("h2", { title: file }, file.split("/").at(-1)),
      this.table(file),
    ]);
    const legend = "The columns count this block's instructions, sectors, bank conflicts and divergent branches. "
      + "Click a line to go to its next step.";
    byId("source").replaceChildren(...sections, element("p", { className: "faint" }, legend));
  }

  table(file) {
    const ran = new Map(this.block.lines.filter((line) => line.file === file).map((line) => [line.number, line]));
    const headings = COLUMNS.map(({ name, title }) => element("th", { title, scope: "col" }, name));
    const rows = [element("tr", {}, headings)];
    let previous;
    for (const number of shownLines(file, [...ran.keys()].sort((a, b) => a - b))) {
      if (previous !== undefined && number > previous + 1) {
        rows.push(element("tr", {}, element("td", { colSpan: COLUMNS.length + 1 }, "⋮")));
      }
      rows.push(this.row(file, number, ran.get(number)));
      previous = number;
    }
    return element("table", {}, rows);
  }

  // `line` is undefined if it did not run.
  row(file, number, line) {
    const row = element("tr", {},
      COLUMNS.map((column) => countCell(column, line)),
      element("td", { className: "number" }, String(number)),
      element("td", { className: "code" }, run.source[file][number]));
    row.classList.toggle("cited", this.block.findings.some((finding) => cites(finding, file, number)));
    if (line) {
      row.classList.add("ran");
      this.rows.set(line, row);
    }
    if (this.linesWithSteps.has(line)) {
      row.classList.add("stepped");
      row.tabIndex = 0;
      row.onclick = () => this.onLine(line);
      row.onkeydown = (event) => {
        if (event.key === "Enter") this.onLine(line);
      };
    }
    return row;
  }

  // Lights the line of the step, if there is one, and marks the lines that the focus involves.
  show(step, focus) {
    const touched = new Set(focus?.accesses.map((access) => access.step.line));
    for (const [line, row] of this.rows) {
      row.classList.toggle("lit", line === step?.line);
      row.classList.toggle("touched", touched.has(line));
    }
    this.rows.get(step?.line)?.scrollIntoView({ block: "nearest" });
  }
}

function findingButton(finding, onPick) {
  return element("button", { className: "finding", onclick: () => onPick({ finding }) },
    element("b", {}, `${finding.severity}: ${finding.message}`),
    finding.locations.map(({ line, message }) => element("span", {}, `line ${line}: ${message}`)),
    element("span", { className: "faint" }, finding.hint));
}

function showFindings(block, onPick) {
  const count = block.findings.length;
  const others = run.report.findings.length - count;
  const parts = [
    element("h2", {}, count ? counted(count, "finding") : "No findings in this kernel"),
    ...block.findings.map((finding) => findingButton(finding, onPick)),
  ];
  if (others) {
    parts.push(element("p", { className: "faint" }, `Other kernels have ${counted(others, "finding")}.`));
  }
  byId("findings").replaceChildren(...parts);
}
