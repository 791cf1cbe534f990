// Works out what a picked thread, cell or finding involves, and lists that beside the picture.
//
// A *pick* is {thread}, {cell}, {finding}, or {} for nothing. Its *focus* adds these to it:
//
//   title, summary  the text above the list
//   listed          the accesses in the list
//   accesses        those whose cells and threads stay lit in the picture
//   flows           the arrows to draw

const MAX_LISTED = 200;

function describeSources(write) {
  const isPartial = write.marks & PARTIAL;
  if (!write.sources.length) {
    return isPartial ? "from values that were not traced" : "without using a value from memory";
  }
  const traced = `from ${counted(write.sources.length, "value")} that it read`;
  return isPartial ? `${traced}, and from others that were not traced` : traced;
}

// Shows where the value came from. The first of `writes` is the cell's own.
function focusOnWrittenCell(block, name, writes) {
  const [own] = writes;
  return {
    title: `${name} = ${own.value}`,
    summary: `${block.threadName(own.thread)} wrote it at line ${own.step.line.number}, ${describeSources(own)}.`,
    listed: own.sources,
    accesses: writes.flatMap((write) => [write, ...write.sources]),
    flows: flowsInto(writes),
  };
}

// Shows where the value went.
function focusOnUnwrittenCell(block, name, cell, time) {
  const reads = upTo(time, cell.accesses);
  const flows = flowsInto(upTo(time, block.accesses)).filter(([read]) => read.cell === cell);
  const hasInitialValue = cell.panel.isInitial || reads.length > 0;
  const value = hasInitialValue ? cell.panel.array.initialValues[cell.number] : NO_VALUE;
  return {
    title: value === NO_VALUE ? name : `${name} = ${value}`,
    summary: `No thread wrote it here. It was read ${counted(reads.length, "time")}, `
      + `and its value went into ${counted(flows.length, "write")}.`,
    listed: reads,
    accesses: [...reads, ...flows.flat()],
    flows,
  };
}

function focusOnCell(block, cell, time) {
  const name = elementName(cell.panel.array, cell.index);
  const writes = writesBehind(cell, time);
  return writes.length ? focusOnWrittenCell(block, name, writes) : focusOnUnwrittenCell(block, name, cell, time);
}

function focusOnThread(block, thread, time) {
  const own = upTo(time, block.accesses).filter((access) => access.thread === thread);
  const writes = own.filter((access) => access.writes);
  return {
    title: `${block.threadName(thread)}: lane ${thread % LANES} of warp ${warpOf(thread)}`,
    summary: own.length
      ? `${counted(own.length - writes.length, "read")} and ${counted(writes.length, "write")} are drawn.`
      : "No access by this thread is drawn here.",
    listed: own,
    accesses: own,
    flows: flowsInto(writes),
  };
}

// A race has two sides, so this shows all that happens to the finding's cells, at any time.
function focusOnFinding(block, finding) {
  const marked = block.accessesOf(finding);
  const cells = new Set(marked.map((access) => access.cell));
  return {
    title: finding.message,
    summary: marked.length
      ? `It concerns ${counted(cells.size, "cell")} of this block.`
      : "It concerns no cell that is drawn for this block. Use --block and --from to choose what is traced.",
    listed: marked,
    accesses: block.accesses.filter((access) => access.cell && cells.has(access.cell)),
    flows: flowsInto(block.accesses).filter((flow) => flow.some((access) => cells.has(access.cell))),
  };
}

// Returns null if nothing is picked.
function focusOn(block, pick, time) {
  if (pick.cell) return { ...pick, ...focusOnCell(block, pick.cell, time) };
  if (pick.finding) return { ...pick, ...focusOnFinding(block, pick.finding) };
  if (pick.thread !== undefined) return { ...pick, ...focusOnThread(block, pick.thread, time) };
  return null;
}

function describeAccess(block, { step, thread, array, index, value, marks }) {
  let text = `line ${step.line.number}: ${block.threadName(thread)} ${VERBS[step.kind]} ${elementName(array, index)}`;
  if (value !== NO_VALUE) text += ` = ${value}`;
  if (marks & RACED) text += " (races)";
  if (marks & STRAY) text += " (a bad access)";
  if (marks & UNDEFINED) text += " (never written)";
  return text;
}

// `onTime` is called with an access's time when it is clicked.
function showPicked(block, focus, onTime) {
  if (!focus) {
    const hint = "Pick a thread to see what it touched, or a cell to see where its value came from.";
    byId("picked").replaceChildren(element("p", { className: "faint" }, hint));
    return;
  }
  const items = focus.listed.slice(0, MAX_LISTED).map((access) => {
    const link = { className: "link", onclick: () => onTime(access.time) };
    return element("li", {}, element("button", link, describeAccess(block, access)));
  });
  if (focus.listed.length > MAX_LISTED) {
    items.push(element("li", {}, `and ${focus.listed.length - MAX_LISTED} more`));
  }
  byId("picked").replaceChildren(
    element("h2", {}, focus.title),
    element("p", {}, focus.summary),
    element("ul", {}, items));
}
