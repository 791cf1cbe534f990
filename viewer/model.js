// The trace, read into objects, and a few helpers that the other scripts share.
//
// src/cli/view/page.c writes the trace as JSON, and src/cli/view/scene.h explains cells and panels.
// The element "run" has the launches, the source by file and line, and the findings as
// `gridstride check --json` gives them. Each block has an element of its own, with these lists:
//
//   places    the source lines that ran, each with its counts
//   arrays    the index of each cell that is drawn, and its value before the block
//   panels    an array at one time, and its position
//   steps     one instruction of one warp, or the opening of a barrier: see readStep
//   accesses  one thread's use of one element: see readAccess
//
// A *time* is the index of a step, and a time of Infinity stands for the whole picture. A *flow* is
// a pair of accesses: a read, and a write that was computed from it. It is drawn as an arrow.

// These match src/report/trace.h.
const READ = 1, WRITE = 2, ATOMIC = 3, BARRIER = 4, BRANCH = 5; // kinds of step
const BY_LANES = 0, BY_LANES_COPY = 1, BY_BULK_COPY = 2, BY_WHOLE_WARP = 3, BY_PRODUCT = 4; // a step's makers
const RACED = 1, STRAY = 2, UNDEFINED = 4, PARTIAL = 8; // an access's marks
const SHARED = 1, CONSTANT = 2; // spaces
const NO_VALUE = "?";

// These match src/cli/view/picture.c.
const LANES = 32;
const COLOURS = 9;
const SMALL_BLOCK = 64; // in a larger block, a warp has one colour

const VERBS = { [READ]: "reads", [WRITE]: "writes", [ATOMIC]: "atomically updates" };

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);

// Makes an HTML element. A child may be a list, or null for nothing. A string stays text.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child !== null));
  return made;
}

// Such as "1 lane" or "2 lanes".
function counted(count, singular, plural = singular + "s") {
  return `${count} ${count === 1 ? singular : plural}`;
}

// The numbers from 0 up to, but not including, `count`.
const range = (count) => [...Array(count).keys()];

const warpOf = (thread) => Math.floor(thread / LANES);

// The accesses that have happened by that time.
const upTo = (time, accesses) => accesses.filter((access) => access.time <= time);

const lastWrite = (accesses) => accesses.findLast((access) => access.writes);

const flowsInto = (writes) => writes.flatMap((write) => write.sources.map((read) => [read, write]));

// Whether a finding has a location on that line.
function cites(finding, file, number) {
  return finding.locations.some((location) => location.file === file && location.line === number);
}

function readLine({ file, line, counts }) {
  const [instructions, , sectors, neededSectors, conflicts, divergent] = counts;
  return { file, number: line, instructions, sectors, neededSectors, conflicts, divergent };
}

function readArray({ name, space, unit, phase, shape, columns, cells, first }) {
  return {
    name,
    space,
    shape,
    columns,
    elementBytes: unit,
    bankOffset: phase, // the address of element 0, modulo a row of banks
    indices: cells,
    initialValues: first,
    cellNumbers: new Map(cells.map((index, number) => [index, number])),
    latestWrites: new Map(), // by index, while the accesses are being read
  };
}

// One traced block. `listed` is its entry in its launch's list of blocks.
class Block {
  constructor(launch, listed) {
    const data = JSON.parse(byId(listed.id).textContent);
    this.dim = launch.sides;
    this.threadCount = this.dim[0] * this.dim[1] * this.dim[2];
    this.findings = run.report.findings.filter((f) => !f.kernel || f.kernel === launch.kernel);
    this.svg = data.svg;
    this.scale = data.scale;
    [this.cellWidth, this.cellHeight] = data.cell;
    this.notes = data.notes;
    this.lines = data.places.map(readLine);
    this.arrays = data.arrays.map(readArray);
    this.panels = data.panels.map((panel) => this.readPanel(panel));
    this.steps = data.steps.map((step) => this.readStep(step));
    this.accesses = [];
    for (const access of data.accesses) this.readAccess(access);
  }

  readPanel({ array, step, x, y }) {
    const panel = {
      array: this.arrays[array],
      isInitial: step < 0, // it shows the array before the block wrote it
      lastWriteTime: 0,
      x,
      y,
    };
    panel.cells = panel.array.indices.map((index, number) => ({ panel, index, number, accesses: [] }));
    return panel;
  }

  // `mask` has the active lanes, and `taken` those that take a branch. `cost` counts sectors of
  // global memory, or bank conflicts in shared memory.
  readStep([kind, line, warp, phase, mask, taken, bytesPerLane, cost, maker]) {
    return { kind, line: this.lines[line], warp, phase, mask, taken, bytesPerLane, cost, maker, accesses: [] };
  }

  readAccess([time, thread, panelNumber, index, value, marks, hasArrows, ...sources]) {
    const step = this.steps[time];
    const panel = this.panels[panelNumber];
    const array = panel.array;
    const access = {
      time,
      step,
      thread,
      array,
      index,
      value,
      marks,
      hasArrows, // in the whole picture
      cell: panel.cells[array.cellNumbers.get(index)], // undefined if it is not drawn
      writes: step.kind !== READ,
      sources: sources.map((number) => this.accesses[number]), // the reads behind a written value
      earlier: step.kind === WRITE ? undefined : array.latestWrites.get(index), // the write that it read
    };
    this.accesses.push(access);
    step.accesses.push(access);
    access.cell?.accesses.push(access);
    if (access.writes) {
      array.latestWrites.set(index, access);
      if (access.cell) panel.lastWriteTime = time;
    }
  }

  // The CSS class that gives a thread's colour.
  colour(thread) {
    return "t" + (this.threadCount > SMALL_BLOCK ? warpOf(thread) : thread) % COLOURS;
  }

  threadName(thread) {
    const [width, height, depth] = this.dim;
    const x = thread % width;
    const y = Math.floor(thread / width) % height;
    const z = Math.floor(thread / width / height);
    if (depth > 1) return `thread (${x},${y},${z})`;
    return height > 1 ? `thread (${x},${y})` : `thread ${x}`;
  }

  // The accesses that a finding is about.
  accessesOf(finding) {
    const mark = { race: RACED, uninitialized: UNDEFINED }[finding.kind] ?? STRAY;
    return this.accesses.filter(({ marks, step }) =>
      marks & mark && cites(finding, step.line.file, step.line.number));
  }
}

// Such as "a[1][2]". An index that is out of range shows in the first dimension.
function elementName(array, index) {
  let inner = "";
  for (let d = array.shape.length - 1; d > 0 && index >= 0; d--) {
    inner = `[${index % array.shape[d]}]${inner}`;
    index = Math.floor(index / array.shape[d]);
  }
  return `${array.name}[${index}]${inner}`;
}

// The write that gave a cell the value that it had at that time, and then every write behind that
// one, back to the inputs.
function writesBehind(cell, time) {
  const own = upTo(time, cell.accesses);
  const latest = lastWrite(own) ?? own.at(-1)?.earlier;
  const found = new Set(latest ? [latest] : []);
  // A loop over a Set also visits what is added during it.
  for (const write of found) {
    for (const access of [write, ...write.sources]) {
      if (access.earlier) found.add(access.earlier);
    }
  }
  return [...found];
}
