// One step, as its warp saw it: the lanes, and the sectors or banks that they went to.

const SECTOR_WORDS = 8, BANKS = 32, WORD_BYTES = 4;

const hasLane = (mask, lane) => (mask >>> lane & 1) === 1;

function lanesOf(block, step) {
  const first = step.warp * LANES;
  return element("div", { className: "lanes" }, Array.from({ length: Math.min(LANES, block.threads - first) }, (_, lane) => {
    const kind = !hasLane(step.mask, lane) ? "off"
      : step.kind === BRANCH && hasLane(step.taken, lane) ? "other" : "active " + block.colour(first + lane);
    return element("div", { className: "lane " + kind }, element("span", {}, String(lane)));
  }));
}

// The threads that want each word of memory.
function wordsOf(step) {
  const words = new Map();
  for (const { array, index, thread } of step.accesses) {
    const start = array.phase + index * array.unit;
    for (let word = Math.floor(start / WORD_BYTES); word * WORD_BYTES < start + array.unit; word++)
      words.set(word, (words.get(word) ?? new Set()).add(thread));
  }
  return words;
}

function wordBox(block, threads) {
  if (!threads) return element("div", { className: "word" });
  const lanes = [...threads].map((thread) => thread % LANES);
  return element("div", { className: "word used " + block.colour([...threads][0]), title: `lanes ${lanes}` },
    element("span", {}, lanes.length > 1 ? "∗" : String(lanes[0])));
}

function sectorsOf(block, step) {
  const words = wordsOf(step);
  const sectors = [...new Set([...words.keys()].map((word) => Math.floor(word / SECTOR_WORDS)))];
  return element("div", { className: "sectors" }, sectors.sort((a, b) => a - b).map((sector) =>
    element("div", { className: "sector" },
      Array.from({ length: SECTOR_WORDS }, (_, k) => wordBox(block, words.get(sector * SECTOR_WORDS + k))))));
}

function banksOf(block, step) {
  const words = [...wordsOf(step)];
  return element("div", { className: "lanes" }, Array.from({ length: BANKS }, (_, bank) => {
    const own = words.filter(([word]) => (word & (BANKS - 1)) === bank);
    return element("div", { className: "bank" + (own.length > 1 && step.cost ? " conflict" : "") },
      element("span", { className: "faint" }, String(bank)), own.map(([, threads]) => wordBox(block, threads)));
  }));
}

function describeStep(block, step) {
  const count = (mask) => [...mask.toString(2)].filter((bit) => bit === "1").length;
  const where = `Line ${step.place.line}: `;
  if (step.kind === BARRIER)
    return [element("p", {}, `${where}the barrier opens for ${counted(count(step.mask), "warp")}, and phase ${step.phase + 2} begins.`)];
  if (step.kind === BRANCH)
    return [element("p", {}, `${where}warp ${step.warp} diverges. The warp runs ${counted(count(step.mask) - count(step.taken), "lane")} `
      + `(coloured) one way and ${count(step.taken)} (hatched) the other, in turn.`), lanesOf(block, step)];
  const { space } = step.accesses[0].array, names = [...new Set(step.accesses.map((access) => access.array.name))];
  const cost = space === CONSTANT ? "" : space === SHARED
    ? `, with ${step.cost ? counted(step.cost, "bank conflict") : "no bank conflict"}. The lanes, and then the 32 banks`
    : `, in ${counted(step.cost, "sector")} of 32 bytes. The lanes, and then the words of each sector`;
  return [
    element("p", {}, `${where}warp ${step.warp} ${VERBS[step.kind]} ${names.join(" and ")} from ${counted(count(step.mask), "lane")}${cost}:`),
    lanesOf(block, step),
    space === CONSTANT ? "" : (space === SHARED ? banksOf : sectorsOf)(block, step)];
}

function showWarp(block, time) {
  byId("warp").replaceChildren(...(block.steps[time] ? describeStep(block, block.steps[time]) : [
    element("p", { className: "faint" }, "An arrow goes from a cell that a thread read to the cell that it wrote, in that thread's colour. "
      + "Dashed threads touched no memory. Step or play to see each warp's access against sectors and banks.")]));
}
