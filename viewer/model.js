// The trace, as src/cli/view/page.c writes it. The element "run" has the launches, the source by file
// and line, and the findings as `gridstride check --json` gives them. Each block has an element of its
// own, which is read when it is shown:
//
//   steps     [kind, place, warp, phase, active lanes, lanes that branched, bytes a lane, cost]
//   accesses  [step, thread, panel, index, value, marks, whether the whole picture has its arrows,
//              and the accesses that the value came from...]

const READ = 1, WRITE = 2, ATOMIC = 3, BARRIER = 4, BRANCH = 5;
const RACED = 1, STRAY = 2, UNDEFINED = 4, PARTIAL = 8;
const SHARED = 1, CONSTANT = 2, LANES = 32;
const VERBS = { [READ]: "reads", [WRITE]: "writes", [ATOMIC]: "atomically updates" };

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);

// Children that are strings stay text.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child !== null));
  return made;
}

const counted = (count, noun, nouns = noun + "s") => `${count} ${count === 1 ? noun : nouns}`;

class Block {
  constructor(launch, listed) {
    Object.assign(this, JSON.parse(byId(listed.id).textContent), { launch, name: listed.name });
    this.threads = launch.sides[0] * launch.sides[1] * launch.sides[2];
    this.findings = run.report.findings.filter((f) => !f.kernel || f.kernel === launch.kernel);
    this.steps = this.steps.map(([kind, place, warp, phase, mask, taken, size, cost]) => (
      { kind, place: this.places[place], warp, phase, mask, taken, size, cost, accesses: [] }));
    for (const array of this.arrays)
      Object.assign(array, { slots: new Map(array.cells.map((index, k) => [index, k])), latest: new Map() });
    for (const panel of this.panels) {
      panel.array = this.arrays[panel.array];
      panel.cells = panel.array.cells.map((index, slot) => ({ panel, index, slot, accesses: [] }));
    }
    const all = [];
    for (const row of this.accesses) all.push(this.readAccess(row, all));
    this.accesses = all;
  }

  // `earlier` is the write whose value a read or an atomic found.
  readAccess([time, thread, number, index, value, marks, hasArrows, ...sources], all) {
    const step = this.steps[time], panel = this.panels[number], array = panel.array;
    const cell = panel.cells[array.slots.get(index)], writes = step.kind !== READ;
    const earlier = step.kind === WRITE ? undefined : array.latest.get(index);
    const access = { time, step, thread, array, index, cell, value, marks, hasArrows, writes, earlier };
    access.sources = sources.map((k) => all[k]);
    if (writes) array.latest.set(index, access);
    step.accesses.push(access);
    cell?.accesses.push(access);
    return access;
  }

  colour(thread) {
    return "t" + (this.threads > 64 ? Math.floor(thread / LANES) : thread) % 9;
  }

  threadName(thread) {
    const [x, y, z] = this.launch.sides;
    const at = [thread % x, Math.floor(thread / x) % y, Math.floor(thread / x / y)];
    return "thread " + (z > 1 ? `(${at})` : y > 1 ? `(${at.slice(0, 2)})` : thread);
  }

  // The accesses that a finding is about.
  concerned(finding) {
    const mark = { race: RACED, uninitialized: UNDEFINED }[finding.kind] ?? STRAY;
    const isCited = (place) => finding.locations.some((l) => l.file === place.file && l.line === place.line);
    return this.accesses.filter((access) => access.marks & mark && isCited(access.step.place));
  }
}

// An index that is out of range shows in the first dimension.
function cellName(array, index) {
  let inner = "";
  for (let k = array.shape.length - 1; k > 0 && index >= 0; index = Math.floor(index / array.shape[k--]))
    inner = `[${index % array.shape[k]}]${inner}`;
  return `${array.name}[${index}]${inner}`;
}

// The writes that a cell's value is made of, back to the inputs, as it was at that time.
function ancestry(cell, time) {
  const own = cell.accesses.filter((access) => access.time <= time);
  const found = new Set([own.findLast((access) => access.writes) ?? own.at(-1)?.earlier]);
  found.delete(undefined);
  for (const write of found)
    for (const earlier of [write, ...write.sources].map((access) => access.earlier))
      if (earlier) found.add(earlier);
  return [...found];
}
