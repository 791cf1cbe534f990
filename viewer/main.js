// The page's state and its controls. A control changes the state, and then render() shows it.

const PLAY_MILLISECONDS = 600; // for each step
const ZOOM_STEP = 1.6;
const MAX_ZOOM = 64;

// Those that have a block on the page.
const launches = run.launches.filter((launch) => launch.blocks.length);

const state = {
  block: null, // the Block that is open
  picture: null, // its Picture
  source: null, // its Source
  time: Infinity,
  pick: {}, // see picked.js
  zoom: 1,
  timer: null, // while it plays
};

function render() {
  const { block, time } = state;
  const focus = focusOn(block, state.pick, time);
  state.picture.show(time, focus);
  state.source.show(block.steps[time], focus);
  showWarp(block, time);
  showPicked(block, focus, setTime);

  // The slider's last position is the whole picture.
  const count = block.steps.length;
  byId("slider").max = count;
  byId("slider").value = Math.min(time, count);
  byId("position").value = time < count ? `step ${time + 1} of ${count}` : `all ${counted(count, "step")}`;
}

function pick(picked) {
  state.pick = picked;
  render();
}

function zoom(factor) {
  state.zoom = Math.min(Math.max(factor, 1), MAX_ZOOM);
  state.picture.zoom(state.zoom);
}

// ---- Time ----

// A time past the last step shows the whole picture.
function setTime(time) {
  state.time = time < state.block.steps.length ? Math.max(time, 0) : Infinity;
  if (state.time === Infinity) pause();
  render();
}

// Goes one step on or back, for a `direction` of 1 or -1. With a thread picked, it skips the steps
// of other warps.
function move(direction) {
  const { steps } = state.block;
  const { thread } = state.pick;
  const isWanted = (step) => thread === undefined || step.warp === warpOf(thread) || step.kind === BARRIER;
  let time = state.time + direction;
  if (state.time === Infinity) time = direction > 0 ? 0 : steps.length - 1;
  while (steps[time] && !isWanted(steps[time])) time += direction;
  setTime(time);
}

// Goes to the line's next step, or after its last, to its first.
function goToLine(line) {
  const { steps } = state.block;
  const times = range(steps.length).filter((time) => steps[time].line === line);
  setTime(times.find((time) => time > state.time) ?? times[0]);
}

function pause() {
  clearInterval(state.timer);
  state.timer = null;
  byId("play").textContent = "Play";
}

function play() {
  state.timer = setInterval(() => move(1), PLAY_MILLISECONDS);
  byId("play").textContent = "Pause";
  move(1);
}

// ---- Launches and blocks ----

const chosenLaunch = () => launches[byId("launch").selectedIndex];

// The page opens at the block that was written first.
const isOpeningBlock = (listed) => listed.id === "block0";

// What the picture and the page leave out.
function notesFor(launch, block) {
  const notes = [...block.notes];
  const blockCount = launch.grid[0] * launch.grid[1] * launch.grid[2];
  if (launch.blocks.length < blockCount) {
    notes.push(`This page has ${launch.blocks.length} of the ${blockCount} blocks. Use --block to choose others.`);
  }
  const missing = run.untraced + run.launches.length - launches.length;
  if (missing) {
    notes.push(`${counted(missing, "launch is", "launches are")} left out. Use --kernel and --launch to choose others.`);
  }
  return notes;
}

function openBlock() {
  const launch = chosenLaunch();
  const block = new Block(launch, launch.blocks[byId("block").selectedIndex]);
  pause();
  state.block = block;
  state.picture = new Picture(block, pick);
  state.source = new Source(block, goToLine);
  state.time = Infinity;
  state.pick = {};
  showFindings(block, pick);
  byId("notes").replaceChildren(...notesFor(launch, block).map((note) => element("li", {}, note)));
  zoom(1);
  render();
}

function openLaunch() {
  const { blocks } = chosenLaunch();
  blocks.sort((a, b) => a.number - b.number);
  const options = blocks.map((listed) => {
    const text = listed.found ? `${listed.name} ◥ finding` : listed.name;
    return element("option", { value: listed.id, selected: isOpeningBlock(listed) }, text);
  });
  byId("block").replaceChildren(...options);
  openBlock();
}

function listLaunches() {
  const options = launches.map((launch, k) => {
    const text = `${launch.number}: ${launch.kernel}, ${launch.size}`;
    return element("option", { value: k, selected: launch.blocks.some(isOpeningBlock) }, text);
  });
  byId("launch").replaceChildren(...options);
}

// ---- Keys and buttons ----

// The item after or before `current`, going round. With no current one, the first or the last.
function neighbour(items, current, direction) {
  const at = items.indexOf(current);
  if (at < 0) return direction > 0 ? items[0] : items.at(-1);
  return items.at((at + direction) % items.length);
}

function chooseNeighbour(id, direction) {
  const select = byId(id);
  select.selectedIndex = (select.selectedIndex + direction + select.length) % select.length;
  select.onchange();
}

// A small letter goes to the next thread, cell, array, block or launch, and a capital goes back.
const CYCLES = {
  t(direction) {
    pick({ thread: neighbour(range(state.block.threadCount), state.pick.thread, direction) });
  },
  c(direction) {
    const cells = state.block.panels.flatMap((panel) => panel.cells);
    pick({ cell: neighbour(cells, state.pick.cell, direction) });
  },
  a(direction) {
    const panel = neighbour(state.block.panels, state.pick.cell?.panel, direction);
    pick({ cell: panel?.cells[0] });
  },
  b(direction) {
    chooseNeighbour("block", direction);
  },
  l(direction) {
    chooseNeighbour("launch", direction);
  },
};

// `button` is the id of the button that does the same as the key, if there is one.
const ACTIONS = [
  { key: "ArrowLeft", button: "back", act: () => move(-1) },
  { key: "ArrowRight", button: "next", act: () => move(1) },
  { key: " ", button: "play", act: () => (state.timer ? pause() : play()) },
  { key: "Home", act: () => setTime(0) },
  { key: "End", act: () => setTime(Infinity) },
  { key: "Escape", act: () => pick({}) },
  { key: "+", button: "larger", act: () => zoom(state.zoom * ZOOM_STEP) },
  { key: "-", button: "smaller", act: () => zoom(state.zoom / ZOOM_STEP) },
  { key: "0", button: "fit", act: () => zoom(1) },
  { key: "d", button: "theme", act: () => document.documentElement.classList.toggle("dark") },
];

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // A control that has the focus keeps the keys that it uses.
  if (target.matches("select") || (key === " " && target.matches("button, summary"))) return;

  const action = ACTIONS.find((each) => each.key === key);
  const letter = key.toLowerCase();
  if (action) action.act();
  else if (CYCLES[letter]) CYCLES[letter](key === letter ? 1 : -1);
  else return;
  event.preventDefault();
}

function start() {
  for (const { button, act } of ACTIONS) {
    if (button) byId(button).addEventListener("click", act);
  }
  document.addEventListener("keydown", onKey);
  byId("slider").oninput = (event) => setTime(Number(event.target.value));
  byId("block").onchange = openBlock;
  byId("launch").onchange = openLaunch;
  new ResizeObserver(() => zoom(state.zoom)).observe(byId("stage"), { box: "border-box" });
  document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  listLaunches();
  openLaunch();
}

start();
