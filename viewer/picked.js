// What a picked thread, cell or finding involves, and the list of that.

const MOST_LISTED = 200;

function focusOnCell(block, cell, time) {
  const writes = ancestry(cell, time), own = cell.accesses.filter((access) => access.time <= time);
  const name = cellName(cell.panel.array, cell.index), [last] = writes;
  if (last) {
    const sources = last.sources.length ? `from ${counted(last.sources.length, "value")} that it read`
      : last.marks & PARTIAL ? "from values that were not traced" : "from no value in memory";
    const rest = last.sources.length && last.marks & PARTIAL ? ", and from others that were not traced" : "";
    return {
      title: `${name} = ${last.value}`, flows: flowsInto(writes), listed: last.sources,
      accesses: writes.flatMap((write) => [write, ...write.sources]),
      words: `${block.threadName(last.thread)} wrote it at line ${last.step.place.line}, ${sources}${rest}.`,
    };
  }
  const flows = flowsInto(block.accesses.filter((access) => access.time <= time)).filter(([source]) => source.cell === cell);
  const value = cell.panel.step < 0 || own.length ? cell.panel.array.first[cell.slot] : "?";
  return {
    title: value === "?" ? name : `${name} = ${value}`, flows, listed: own, accesses: [...own, ...flows.flat()],
    words: `Nothing wrote it here. It was read ${counted(own.length, "time")}, and went into ${counted(flows.length, "write")}.`,
  };
}

function focusOnThread(block, thread, time) {
  const own = block.accesses.filter((access) => access.thread === thread && access.time <= time);
  const writes = own.filter((access) => access.writes);
  return {
    title: `${block.threadName(thread)}: lane ${thread % LANES} of warp ${Math.floor(thread / LANES)}`,
    flows: flowsInto(writes), listed: own, accesses: own,
    words: own.length ? `${counted(own.length - writes.length, "read")} and ${counted(writes.length, "write")} are drawn.`
      : "It touched no memory here.",
  };
}

// A race has two sides, so all that happens to its cells is shown.
function focusOnFinding(block, finding) {
  const marked = block.concerned(finding), cells = new Set(marked.map((access) => access.cell));
  const accesses = block.accesses.filter((access) => access.cell && cells.has(access.cell));
  return {
    title: finding.message, listed: marked, accesses,
    flows: flowsInto(block.accesses).filter((flow) => flow.some((access) => cells.has(access.cell))),
    words: marked.length ? `It concerns ${counted(cells.size, "cell")} of this block.`
      : "It concerns no cell that is drawn for this block. --block and --from choose what is traced.",
  };
}

function focusOn(block, pick, time) {
  const focus = pick.cell ? focusOnCell(block, pick.cell, time)
    : pick.finding ? focusOnFinding(block, pick.finding)
    : pick.thread === undefined ? null : focusOnThread(block, pick.thread, time);
  return focus && { ...pick, ...focus };
}

function describeAccess(block, { step, thread, array, index, value, marks }) {
  const remarks = [[RACED, "races"], [STRAY, "a bad access"], [UNDEFINED, "never written"]].filter(([mark]) => marks & mark);
  return `line ${step.place.line}: ${block.threadName(thread)} ${VERBS[step.kind]} ${cellName(array, index)}`
    + (value === "?" ? "" : ` = ${value}`) + remarks.map(([, words]) => ` (${words})`).join("");
}

function showPicked(block, focus, onTime) {
  byId("picked").replaceChildren(...(focus ? [
    element("h2", {}, focus.title),
    element("p", {}, focus.words),
    element("ul", {}, focus.listed.slice(0, MOST_LISTED).map((access) => element("li", {},
      element("button", { className: "link", onclick: () => onTime(access.time) }, describeAccess(block, access)))),
    focus.listed.length > MOST_LISTED ? element("li", {}, `and ${focus.listed.length - MOST_LISTED} more`) : null),
  ] : [element("p", { className: "faint" }, "Pick a thread to see what it touched, or a cell to see where its value came from.")]));
}
