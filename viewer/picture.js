// Changes the picture that src/cli/view/picture.c drew, to show one time or what has been picked.
//
// It never adds or moves a cell. It changes the cells' classes and values, and redraws the arrows.

const MAX_ARROWS = 3000;
const MAX_FITTED_SCALE = 1.6; // a small picture is not blown up beyond this to fill the stage
const MIN_LEGIBLE_SCALE = 0.3;

// A value in as many characters as fit in a cell, as picture.c shortens it.
function shortValue(value) {
  if (value === NO_VALUE) return "";
  if (value.length <= 5) return value;
  const x = Number(value);
  const magnitude = Math.abs(x);
  if (magnitude >= 0.01 && magnitude < 10) return x.toFixed(2);
  if (magnitude >= 10 && magnitude < 100) return x.toFixed(1);
  if (magnitude >= 100 && magnitude < 99999.5) return x.toFixed(0);
  return x.toExponential(0).replace("+", "");
}

// A cell's element has its rectangle first, and then its value.
const valueNodeOf = (cellNode) => cellNode.children[1];

class Picture {
  // `onPick` is called with {cell}, {thread} or {} when the picture is clicked.
  constructor(block, onPick) {
    const template = element("template", { innerHTML: block.svg });
    this.block = block;
    this.svg = document.adoptNode(template.content.firstElementChild);
    this.threadNodes = [...this.svg.querySelectorAll(".thread")];
    this.arrows = this.svg.querySelector(".arrows");
    this.wholeArrows = this.arrows.innerHTML;
    this.time = Infinity;
    this.highlights = []; // each is a node, and a class that show() has given it

    const picks = new Map(this.threadNodes.map((node, thread) => [node, { thread }]));
    this.svg.querySelectorAll(".cells").forEach((group, panelNumber) => {
      [...group.children].forEach((node, cellNumber) => {
        const cell = block.panels[panelNumber].cells[cellNumber];
        cell.node = node;
        cell.wholeLook = { classes: node.getAttribute("class"), text: valueNodeOf(node).textContent };
        picks.set(node, { cell });
      });
    });
    const pickAt = (event) => picks.get(event.target.closest(".cell, .thread")) ?? {};
    this.svg.onclick = (event) => onPick(pickAt(event));
    this.svg.onmouseover = (event) => {
      byId("stage").title = this.nameOf(pickAt(event));
    };
  }

  nameOf({ cell, thread }) {
    if (cell) return elementName(cell.panel.array, cell.index);
    return thread === undefined ? "" : this.block.threadName(thread);
  }

  // A factor of 1 fits the stage. Laying out text is most of what a large picture costs. So the
  // picture is sized before it is first shown, and hides its values while they are too small to read.
  zoom(factor) {
    const slack = 2; // pixels, so that a fitted picture has no scroll bars
    const stage = byId("stage");
    const { width, height } = this.svg.viewBox.baseVal;
    const fitted = Math.min((stage.offsetWidth - slack) / width, (stage.offsetHeight - slack) / height);
    const scale = Math.max(0, Math.min(fitted, MAX_FITTED_SCALE)) * factor;
    this.svg.setAttribute("width", Math.floor(width * scale));
    this.svg.setAttribute("height", Math.floor(height * scale));
    this.svg.classList.toggle("tiny", scale < MIN_LEGIBLE_SCALE);
    if (!this.svg.isConnected) stage.replaceChildren(this.svg);
  }

  // A cell's classes and text at a time. A value that it has yet to get is not shown.
  lookAt(cell, time) {
    if (time === Infinity) return cell.wholeLook;
    const past = upTo(time, cell.accesses);
    const write = lastWrite(past);

    const classes = ["cell"];
    if (past.some((access) => access.marks & (RACED | STRAY | UNDEFINED))) classes.push("found");
    if (cell.wholeLook.classes.includes("outside")) classes.push("outside");
    if (past.some((access) => !access.writes)) classes.push("read");
    if (write) classes.push("written", this.block.colour(write.thread));

    // A cell that its panel never writes shows its older value once that panel is finished.
    const keepsOlderValue = cell.panel.lastWriteTime <= time && !lastWrite(cell.accesses);
    let text = "";
    if (write) text = shortValue(write.value);
    else if (cell.panel.isInitial || keepsOlderValue) text = cell.wholeLook.text;
    return { classes: classes.join(" "), text };
  }

  // It touches only the nodes that change, which saves the browser laying the others out again.
  setTime(time) {
    if (time === this.time) return;
    this.time = time;
    for (const cell of this.block.panels.flatMap((panel) => panel.cells)) {
      const { classes, text } = this.lookAt(cell, time);
      const valueNode = valueNodeOf(cell.node);
      if (cell.node.getAttribute("class") !== classes) cell.node.setAttribute("class", classes);
      if (valueNode.textContent !== text) valueNode.textContent = text;
    }
  }

  // The middle of a cell's top edge.
  topOf({ panel, number }) {
    const column = number % panel.array.columns;
    const row = Math.floor(number / panel.array.columns);
    return {
      x: panel.x + (column + 0.5) * this.block.cellWidth,
      y: panel.y + row * this.block.cellHeight,
    };
  }

  // The markup of an arrow between two cells, in the shape that picture.c draws.
  arrow(fromCell, toCell, classes) {
    const from = this.topOf(fromCell);
    const to = this.topOf(toCell);
    from.y += this.block.cellHeight - 1;
    const bend = Math.max((to.y - from.y) / 2, this.block.cellHeight);
    const head = Math.min(2.5 * this.block.scale, 12); // half of its width
    const curve = `M${from.x} ${from.y}C${from.x} ${from.y + bend} ${to.x} ${to.y - bend} ${to.x} ${to.y}`;
    const tip = `m${-head} ${-2 * head}l${head} ${2 * head} ${head} ${-2 * head}`;
    return `<path class="${classes}" d="${curve}${tip}"/>`;
  }

  // If there are too many flows, the latest are drawn. Those before the current step are faint.
  drawArrows(flows, time) {
    this.arrows.innerHTML = flows
      .filter(([read, write]) => read.cell && write.cell && read.cell !== write.cell)
      .slice(-MAX_ARROWS)
      .map(([read, write]) => {
        const isPast = time !== Infinity && write.time < time;
        return this.arrow(read.cell, write.cell, this.block.colour(write.thread) + (isPast ? " past" : ""));
      })
      .join("");
  }

  // Gives a node a class until the next call of show(). The node may be undefined.
  highlight(node, className) {
    if (!node) return;
    node.classList.add(className);
    this.highlights.push([node, className]);
  }

  highlightAccesses(accesses, className) {
    for (const access of accesses) {
      this.highlight(access.cell?.node, className);
      this.highlight(this.threadNodes[access.thread], className);
    }
  }

  showFocus(focus, time) {
    const chosen = focus.cell?.node ?? this.threadNodes[focus.thread];
    this.highlightAccesses(focus.accesses, "on");
    this.highlight(chosen, "on");
    this.highlight(chosen, "chosen");
    chosen?.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.drawArrows(focus.flows, time);
  }

  // `focus` is null if nothing is picked: see picked.js.
  show(time, focus) {
    for (const [node, className] of this.highlights) node.classList.remove(className);
    this.highlights = [];
    this.setTime(time);
    this.svg.classList.toggle("dimmed", focus !== null);
    this.highlightAccesses(this.block.steps[time]?.accesses ?? [], "now");
    if (focus) {
      this.showFocus(focus, time);
    } else if (time === Infinity) {
      this.arrows.innerHTML = this.wholeArrows;
    } else {
      const shown = upTo(time, this.block.accesses).filter((access) => access.time === time || access.hasArrows);
      this.drawArrows(flowsInto(shown), time);
    }
  }
}
