// The chart under the picture.

const MARGIN = 12;
const CHART_TOP = 10;
const RULER = 18;

class Timeline {
  canvas = byId("timeline");
  count = shot.last - shot.first + 1;

  get step() {
    return (this.canvas.clientWidth - 2 * MARGIN) / this.count;
  }

  frameAt(x) {
    return clamp(shot.first + Math.floor((x - MARGIN) / this.step), shot.first, shot.last);
  }

  draw({ frame, start, end, worst }) {
    const pen = penFor(this.canvas);
    const style = getComputedStyle(this.canvas);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    const { step } = this;
    const floor = this.canvas.clientHeight - RULER;
    const xOf = (at) => MARGIN + (at - shot.first) * step;
    const yOf = (share) => floor - share * (floor - CHART_TOP);
    const fill = (fillStyle, ...rectangle) => Object.assign(pen, { fillStyle }).fillRect(...rectangle);
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);

    const area = (summary) => summary.doubt ?? summary.changed;
    const most = [...shot.summaries.values()].reduce((top, one) => Math.max(top, area(one)), 1);
    const [ground, bars, line] = [new Path2D(), new Path2D(), new Path2D()];
    for (const [at, summary] of shot.summaries) {
      const top = yOf(area(summary) / most);
      ground.rect(xOf(at), CHART_TOP, step, floor - CHART_TOP);
      bars.rect(xOf(at), top, Math.max(step > 4 ? step - 1 : step, 1), floor - top);
      if (summary.confidence === undefined) continue;
      const continues = shot.summaries.get(at - 1)?.confidence !== undefined;
      line[continues ? "lineTo" : "moveTo"](xOf(at + 0.5), yOf(summary.confidence));
      line.lineTo(xOf(at + 0.5), yOf(summary.confidence));
    }
    Object.assign(pen, { fillStyle: "#161616" }).fill(ground);
    Object.assign(pen, { fillStyle: colour("doubt"), globalAlpha: 0.55 }).fill(bars);
    Object.assign(pen, { strokeStyle: colour("confidence"), globalAlpha: 1 });
    Object.assign(pen, { lineWidth: 2, lineCap: "round", lineJoin: "round" }).stroke(line);

    fill("#262626c0", 0, 0, xOf(start), floor);
    fill("#262626c0", xOf(end + 1), 0, this.canvas.clientWidth, floor);
    for (const at of worst) fill(colour("doubt"), xOf(at + 0.5) - 4, 2, 8, 5);

    Object.assign(pen, { fillStyle: colour("quiet"), font: "11px system-ui", textAlign: "center" });
    const spacings = [1, 10, 100, 1e3, 1e4, 1e5].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
    const spacing = spacings.find((frames) => frames * step >= 48) ?? this.count;
    for (let at = Math.ceil(shot.first / spacing) * spacing; at <= shot.last; at += spacing) {
      pen.fillText(at, xOf(at + 0.5), floor + 14);
    }
    fill("white", xOf(frame + 0.5) - 1, CHART_TOP - 2, 2, floor - CHART_TOP + 5);
  }
}
