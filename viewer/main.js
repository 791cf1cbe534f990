// The page's state and controls. A time of Infinity is the whole picture.

const PLAY_MILLISECONDS = 600;
const launches = run.launches.filter((launch) => launch.blocks.length);
const state = { time: Infinity, pick: {}, zoom: 1, player: null };

function render() {
  const { block, time } = state, focus = focusOn(block, state.pick, time), count = block.steps.length;
  state.picture.show(time, focus);
  state.source.show(block.steps[time], focus);
  showWarp(block, time);
  showPicked(block, focus, setTime);
  Object.assign(byId("slider"), { max: count, value: Math.min(time, count) });
  byId("position").value = time < count ? `step ${time + 1} of ${count}` : `all ${counted(count, "step")}`;
}

function setTime(time) {
  state.time = time < state.block.steps.length ? Math.max(time, 0) : Infinity;
  if (state.time === Infinity) pause();
  render();
}

function pick(picked) {
  state.pick = picked;
  render();
}

// With a thread picked, only its warp's steps count.
function move(by) {
  const { steps } = state.block, warp = Math.floor(state.pick.thread / LANES);
  const isWanted = (step) => Number.isNaN(warp) || step.warp === warp || step.kind === BARRIER;
  let time = state.time < Infinity ? state.time + by : by > 0 ? 0 : steps.length - 1;
  while (steps[time] && !isWanted(steps[time])) time += by;
  setTime(time);
}

function goToLine(place) {
  const times = state.block.steps.flatMap((step, time) => (step.place === place ? [time] : []));
  setTime(times.find((time) => time > state.time) ?? times[0]);
}

function pause() {
  clearInterval(state.player);
  state.player = null;
  byId("play").textContent = "Play";
}

function play() {
  if (state.player) return pause();
  state.player = setInterval(() => move(1), PLAY_MILLISECONDS);
  byId("play").textContent = "Pause";
  move(1);
}

function zoom(factor) {
  state.zoom = Math.min(Math.max(factor, 1), 64);
  state.picture.zoom(state.zoom);
}

function notesFor(launch) {
  const total = launch.grid[0] * launch.grid[1] * launch.grid[2];
  const missing = run.untraced + run.launches.length - launches.length;
  return [
    ...state.block.notes,
    ...(launch.blocks.length < total ? [`This page has ${launch.blocks.length} of the ${total} blocks; --block chooses others.`] : []),
    ...(missing ? [`${counted(missing, "launch is", "launches are")} left out; --kernel and --launch choose.`] : [])];
}

function openBlock() {
  const launch = launches[byId("launch").selectedIndex];
  const block = new Block(launch, launch.blocks[byId("block").selectedIndex]);
  pause();
  Object.assign(state, { block, time: Infinity, pick: {}, picture: new Picture(block, pick), source: new Source(block, goToLine) });
  showFindings(block, pick);
  byId("notes").replaceChildren(...notesFor(launch).map((note) => element("li", {}, note)));
  zoom(1);
  render();
}

const isFirst = (listed) => listed.id === "block0";

function openLaunch() {
  const { blocks } = launches[byId("launch").selectedIndex];
  blocks.sort((a, b) => a.number - b.number);
  byId("block").replaceChildren(...blocks.map((b) => new Option(b.name + (b.found ? " ◥ finding" : ""), b.id, false, isFirst(b))));
  openBlock();
}

// The item after or before `current`, going round; with none, the first or the last.
function neighbour(items, current, by) {
  const at = items.indexOf(current);
  return items.at(at < 0 ? Math.min(by, 0) : (at + by) % items.length);
}

function cycle(id, by) {
  const select = byId(id);
  select.selectedIndex = (select.selectedIndex + by + select.length) % select.length;
  select.onchange();
}

const CYCLES = {
  t: (by) => pick({ thread: neighbour([...Array(state.block.threads).keys()], state.pick.thread, by) }),
  c: (by) => pick({ cell: neighbour(state.block.panels.flatMap((panel) => panel.cells), state.pick.cell, by) }),
  a: (by) => pick({ cell: neighbour(state.block.panels, state.pick.cell?.panel, by)?.cells[0] }),
  b: (by) => cycle("block", by),
  l: (by) => cycle("launch", by),
};

const ACTIONS = {
  back: ["ArrowLeft", () => move(-1)],
  next: ["ArrowRight", () => move(1)],
  play: [" ", play],
  first: ["Home", () => setTime(0)],
  whole: ["End", () => setTime(Infinity)],
  nothing: ["Escape", () => pick({})],
  larger: ["+", () => zoom(state.zoom * 1.6)],
  smaller: ["-", () => zoom(state.zoom / 1.6)],
  fit: ["0", () => zoom(1)],
  theme: ["d", () => document.documentElement.classList.toggle("dark")],
};

// A control that has the focus keeps the keys that it uses.
function onKey(event) {
  const { key, target } = event, lower = key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("select") || (key === " " && target.matches("button, summary"))) return;
  const action = Object.values(ACTIONS).find(([own]) => own === key)?.[1];
  if (action) action();
  else if (CYCLES[lower]) CYCLES[lower](key === lower ? 1 : -1);
  else return;
  event.preventDefault();
}

for (const [id, [, action]] of Object.entries(ACTIONS)) byId(id)?.addEventListener("click", action);
document.addEventListener("keydown", onKey);
document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
new ResizeObserver(() => zoom(state.zoom)).observe(byId("stage"), { box: "border-box" });
byId("slider").oninput = (event) => setTime(Number(event.target.value));
byId("block").onchange = openBlock;
byId("launch").onchange = openLaunch;
byId("launch").append(...launches.map((l, k) => new Option(`${l.number}: ${l.kernel}, ${l.size}`, k, false, l.blocks.some(isFirst))));
openLaunch();
