// Changes the picture that src/cli/view/picture.c drew, to show one time or what was picked.

const MOST_ARROWS = 3000, LEAST_LEGIBLE = 0.3;

function shortValue(value) {
  const x = Number(value), size = Math.abs(x);
  if (value === "?" || value.length <= 5) return value === "?" ? "" : value;
  return size >= 0.01 && size < 99999.5
    ? x.toFixed(size < 10 ? 2 : Number(size < 100))
    : x.toExponential(0).replace("+", "");
}

class Picture {
  constructor(block, onPick) {
    const svg = element("template", { innerHTML: block.svg }).content.firstElementChild;
    Object.assign(this, { block, svg: document.adoptNode(svg), marked: [], time: Infinity });
    this.threads = [...this.svg.querySelectorAll(".thread")];
    this.arrows = this.svg.querySelector(".arrows");
    this.wholeArrows = this.arrows.innerHTML;
    const picks = new Map(this.threads.map((node, thread) => [node, { thread }]));
    this.svg.querySelectorAll(".cells").forEach((group, k) => {
      [...group.children].forEach((node, slot) => {
        const cell = block.panels[k].cells[slot];
        Object.assign(cell, { node, whole: [node.getAttribute("class"), node.children[1].textContent] });
        picks.set(node, { cell });
      });
    });
    const pickAt = (event) => picks.get(event.target.closest(".cell, .thread"));
    this.svg.onclick = (event) => onPick(pickAt(event) ?? {});
    this.svg.onmouseover = (event) => {
      const { cell, thread } = pickAt(event) ?? {};
      byId("stage").title = cell ? cellName(cell.panel.array, cell.index)
        : thread === undefined ? "" : block.threadName(thread);
    };
  }

  // It is sized before it is first shown, and has no values while they are too small to read:
  // laying out text is most of what a large picture costs.
  zoom(factor) {
    const stage = byId("stage"), { width, height } = this.svg.viewBox.baseVal;
    const fit = Math.max(0, Math.min((stage.offsetWidth - 2) / width, (stage.offsetHeight - 2) / height, 1.6));
    this.svg.setAttribute("width", Math.floor(width * fit * factor));
    this.svg.setAttribute("height", Math.floor(height * fit * factor));
    this.svg.classList.toggle("tiny", fit * factor < LEAST_LEGIBLE);
    if (!this.svg.isConnected) stage.replaceChildren(this.svg);
  }

  // What a cell is to become stays blank until then.
  dress(cell, time) {
    const past = cell.accesses.filter((access) => access.time <= time);
    const write = past.findLast((access) => access.writes), [kinds, text] = cell.whole;
    if (time === Infinity) return cell.whole;
    const own = kinds.split(" ").filter((kind) => kind === "cell" || kind === "outside"
      || (kind === "found" && past.some((access) => access.marks & ~PARTIAL)));
    if (past.some((access) => !access.writes)) own.push("read");
    if (write) own.push("written", this.block.colour(write.thread));
    const isKnown = cell.panel.step < 0 || (cell.panel.ends <= time && !cell.accesses.some((a) => a.writes));
    return [own.join(" "), write ? shortValue(write.value) : isKnown ? text : ""];
  }

  setTime(time) {
    if (time === this.time) return;
    this.time = time;
    for (const panel of this.block.panels) {
      panel.ends ??= panel.cells.reduce((last, cell) => Math.max(last, cell.accesses.findLast((a) => a.writes)?.time ?? 0), 0);
      for (const cell of panel.cells) {
        const [kinds, text] = this.dress(cell, time), label = cell.node.children[1];
        if (cell.node.getAttribute("class") !== kinds) cell.node.setAttribute("class", kinds);
        if (label.textContent !== text) label.textContent = text;
      }
    }
  }

  arrow(from, to, kinds) {
    const [width, height] = this.block.cell, head = Math.min(2.5 * this.block.scale, 12);
    const [[x, top], [toX, toY]] = [from, to].map(({ panel, slot }) => [
      panel.x + (slot % panel.array.columns + 0.5) * width,
      panel.y + Math.floor(slot / panel.array.columns) * height]);
    const y = top + height - 1, bend = Math.max((toY - y) / 2, height);
    return `<path class="${kinds}" d="M${x} ${y}C${x} ${y + bend} ${toX} ${toY - bend} ${toX} ${toY}`
      + `m${-head} ${-2 * head}l${head} ${2 * head} ${head} ${-2 * head}"/>`;
  }

  // Each flow is a source and a write. The latest are kept if there are too many.
  drawArrows(flows, time) {
    this.arrows.innerHTML = flows
      .filter(([source, write]) => source.cell && write.cell && source.cell !== write.cell)
      .slice(-MOST_ARROWS)
      .map(([source, write]) => this.arrow(source.cell, write.cell,
        this.block.colour(write.thread) + (write.time < time && time < Infinity ? " past" : "")))
      .join("");
  }

  mark(node, kind) {
    node?.classList.add(kind);
    if (node) this.marked.push([node, kind]);
  }

  markAccesses(accesses, kind) {
    for (const access of accesses) {
      this.mark(access.cell?.node, kind);
      this.mark(this.threads[access.thread], kind);
    }
  }

  // `focus` is what was picked, with its accesses and flows; or null.
  show(time, focus) {
    for (const [node, kind] of this.marked.splice(0)) node.classList.remove(kind);
    this.setTime(time);
    this.svg.classList.toggle("dimmed", focus !== null);
    this.markAccesses(this.block.steps[time]?.accesses ?? [], "now");
    if (focus) {
      const chosen = focus.cell?.node ?? this.threads[focus.thread];
      this.markAccesses(focus.accesses, "on");
      this.mark(chosen, "on");
      this.mark(chosen, "chosen");
      chosen?.scrollIntoView({ block: "nearest", inline: "nearest" });
      this.drawArrows(focus.flows, time);
    } else if (time === Infinity) {
      this.arrows.innerHTML = this.wholeArrows;
    } else {
      const isShown = (access) => access.time === time || (access.time < time && access.hasArrows);
      this.drawArrows(flowsInto(this.block.accesses.filter(isShown)), time);
    }
  }
}

const flowsInto = (writes) => writes.flatMap((write) => write.sources.map((source) => [source, write]));
