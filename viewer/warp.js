// Shows one step as its warp saw it: the lanes, and the sectors or the banks that they went to.

const WORD_BYTES = 4;
const SECTOR_WORDS = 8;
const BANKS = 32;

const hasLane = (mask, lane) => ((mask >>> lane) & 1) === 1;
const countBits = (mask) => [...mask.toString(2)].filter((bit) => bit === "1").length;

function laneClasses(block, step, lane) {
  if (!hasLane(step.mask, lane)) return "lane off";
  if (step.kind === BRANCH && hasLane(step.taken, lane)) return "lane other";
  return "lane active " + block.colour(step.warp * LANES + lane);
}

function drawLanes(block, step) {
  const count = Math.min(LANES, block.threadCount - step.warp * LANES);
  const boxes = range(count).map((lane) =>
    element("div", { className: laneClasses(block, step, lane) }, element("span", {}, String(lane))));
  return element("div", { className: "lanes" }, boxes);
}

// For each word of memory that the step touches, the set of threads that touch it.
function threadsByWord(step) {
  const words = new Map();
  for (const { array, index, thread } of step.accesses) {
    const start = array.bankOffset + index * array.elementBytes;
    const end = start + array.elementBytes;
    for (let word = Math.floor(start / WORD_BYTES); word * WORD_BYTES < end; word++) {
      if (!words.has(word)) words.set(word, new Set());
      words.get(word).add(thread);
    }
  }
  return words;
}

// A word shows the lane that touches it, or a star for several. `threads` is undefined for none.
function drawWord(block, threads) {
  if (!threads) return element("div", { className: "word" });
  const [first] = threads;
  const lanes = [...threads].map((thread) => thread % LANES);
  return element("div", { className: "word used " + block.colour(first), title: `lanes ${lanes}` },
    element("span", {}, lanes.length > 1 ? "∗" : String(lanes[0])));
}

function drawSectors(block, step) {
  const words = threadsByWord(step);
  const sectors = new Set([...words.keys()].map((word) => Math.floor(word / SECTOR_WORDS)));
  const boxes = [...sectors].sort((a, b) => a - b).map((sector) => {
    const own = range(SECTOR_WORDS).map((k) => drawWord(block, words.get(sector * SECTOR_WORDS + k)));
    return element("div", { className: "sector" }, own);
  });
  return element("div", { className: "sectors" }, boxes);
}

function drawBanks(block, step) {
  const words = [...threadsByWord(step)];
  const boxes = range(BANKS).map((bank) => {
    // A stray word may be negative, for which % would give no bank.
    const own = words.filter(([word]) => (word & (BANKS - 1)) === bank);
    const hasConflict = own.length > 1 && step.cost > 0;
    return element("div", { className: hasConflict ? "bank conflict" : "bank" },
      element("span", { className: "faint" }, String(bank)),
      own.map(([, threads]) => drawWord(block, threads)));
  });
  return element("div", { className: "lanes" }, boxes);
}

// Each of these three returns a sentence, and then the diagrams that go with it.

function describeBarrier(step) {
  // Phases are shown from 1, and the step is in the one that ends.
  return [`the barrier opens for ${counted(countBits(step.mask), "warp")}, and phase ${step.phase + 2} begins.`];
}

function describeBranch(block, step) {
  const taken = countBits(step.taken);
  const others = countBits(step.mask) - taken;
  return [
    `warp ${step.warp} diverges. It runs ${counted(others, "lane")} (coloured) one way `
      + `and ${taken} (hatched) the other, in turn.`,
    drawLanes(block, step),
  ];
}

function makerOf(block, step) {
  const lanes = `${counted(countBits(step.mask), "lane")} of warp ${step.warp}`;
  switch (step.maker) {
    case BY_LANES: return `a request by ${lanes}`;
    case BY_LANES_COPY: return `an asynchronous copy by ${lanes}`;
    case BY_BULK_COPY: return `an asynchronous copy by ${block.threadName(step.accesses[0].thread)}`;
    case BY_WHOLE_WARP: return `a matrix ${step.kind === READ ? "load" : "store"} by warp ${step.warp}`;
    default: return `the part of a wgmma that warp ${step.warp} issues`;
  }
}

function describeRequest(block, step) {
  const names = [...new Set(step.accesses.map((access) => access.array.name))].join(" and ");
  const start = `${makerOf(block, step)} ${VERBS[step.kind]} ${names}`;
  if (step.maker === BY_BULK_COPY || step.maker === BY_PRODUCT) {
    return [`${start}. It is drawn where it is issued, but may go on until the wait that covers it.`];
  }
  const lanes = drawLanes(block, step);
  switch (step.accesses[0].array.space) {
    case CONSTANT:
      return [`${start}.`, lanes];
    case SHARED: {
      const cost = step.cost ? counted(step.cost, "bank conflict") : "no bank conflict";
      return [`${start}, with ${cost}. Below are the lanes, and then the 32 banks.`, lanes, drawBanks(block, step)];
    }
    default: {
      const cost = `${counted(step.cost, "sector")} of 32 bytes`;
      return [`${start}, in ${cost}. Below are the lanes, and then each sector's words.`, lanes, drawSectors(block, step)];
    }
  }
}

function describeStep(block, step) {
  if (step.kind === BARRIER) return describeBarrier(step);
  return step.kind === BRANCH ? describeBranch(block, step) : describeRequest(block, step);
}

function showWarp(block, time) {
  const step = block.steps[time];
  if (!step) {
    const legend = "An arrow goes from a cell that a thread read to the cell that it wrote, in that thread's colour. "
      + "Dashed threads touched no memory. Step or play to see the sectors and banks that each warp accesses.";
    byId("warp").replaceChildren(element("p", { className: "faint" }, legend));
    return;
  }
  const [sentence, ...diagrams] = describeStep(block, step);
  byId("warp").replaceChildren(element("p", {}, `Line ${step.line.number}: ${sentence}`), ...diagrams);
}
