// Which frame is shown, and how.

const READ_AHEAD = 3;
const MOST_STOPS = 10;
const CAPTIONS = { before: "Before", after: "After", wipe: "Before | After", difference: "Difference" };

const percent = (share) => `${Math.round(100 * share)}%`;
const pixels = (count) => `${count.toLocaleString("en")} px`;

class Player {
  stage = new Stage();
  timeline = new Timeline();
  look = { view: "after", overlay: "", channel: "", stops: 0, wipe: 0.5 };
  frame = shot.first;
  start = shot.first;
  end = shot.last;
  direction = 1;
  worst = [];

  // The next frame that was rendered, looping between the in and out points.
  next(from, direction) {
    const count = this.end - this.start + 1;
    let frame = clamp(from, this.start - 1, this.end + 1);
    for (let tried = 0; tried < count; tried++) {
      frame += direction;
      if (frame > this.end) frame = this.start;
      if (frame < this.start) frame = this.end;
      if (shot.summaries.has(frame)) return frame;
    }
    return from;
  }

  // A scrub asks for frames faster than they load. Only the latest is fetched.
  async go(frame) {
    this.frame = clamp(frame, shot.first, shot.last);
    this.timeline.draw(this);
    if (this.loading) return this.loading;
    this.loading = (async () => {
      for (let wanted; wanted !== this.frame; ) {
        wanted = this.frame;
        this.pictures = await picturesOf(wanted);
        this.shown = wanted;
        this.refresh();
      }
      this.loading = undefined;
    })();
    return this.loading;
  }

  jump(frame) {
    this.stop();
    return this.go(frame);
  }

  // Every frame is shown, late if need be: a dropped frame could be the bad one.
  async play() {
    const run = (this.playing = {});
    byId("play").textContent = "Stop";
    const rate = shot.summaries.values().next().value?.rate ?? 24;
    const times = [];
    for (let due = performance.now(); this.playing === run; ) {
      for (let i = 0, ahead = this.frame; i < READ_AHEAD; i++) {
        picturesOf((ahead = this.next(ahead, this.direction)));
      }
      due = Math.max(due + 1000 / rate, performance.now());
      await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
      if (this.playing !== run) break;
      await this.go(this.next(this.frame, this.direction));
      if (times.push(performance.now()) > rate) times.shift();
      if (times.length > 2 && this.playing) {
        const reached = (1000 * (times.length - 1)) / (times.at(-1) - times[0]);
        byId("rate").value = `${reached.toFixed(1)} of ${+rate.toFixed(3)} fps`;
      }
    }
  }

  stop() {
    this.playing = undefined;
    byId("play").textContent = "Play";
    byId("rate").value = "";
  }

  setRange(start, end) {
    Object.assign(this, { start, end });
    this.timeline.draw(this);
  }

  set(changes) {
    Object.assign(this.look, changes);
    this.look.stops = clamp(this.look.stops, -MOST_STOPS, MOST_STOPS);
    this.look.wipe = clamp(this.look.wipe, 0, 1);
    this.refresh();
  }

  refresh() {
    const { look, pictures } = this;
    this.stage.show(pictures, look);
    const channel = { r: "red", g: "green", b: "blue" }[look.channel];
    byId("caption").textContent = [this.shown, CAPTIONS[look.view], channel].filter((part) => part !== undefined).join(" · ");
    byId("message").textContent = pictures ? "" : `Frame ${this.shown} is not in this review.`;
    byId("frame").value = this.shown;
    byId("exposure").value = look.stops;
    byId("stops").value = `${look.stops > 0 ? "+" : ""}${look.stops.toFixed(2)}`;
    for (const kind of ["view", "overlay"]) {
      for (const button of document.querySelectorAll(`[data-${kind}]`)) {
        button.setAttribute("aria-pressed", button.dataset[kind] === look[kind]);
      }
    }
    for (const name of ["confidence", "sources"]) byId(`legend-${name}`).hidden = look.overlay !== name;
    this.describeFrame();
    this.describePixel();
  }

  describeFrame() {
    const { changed, outside, confidence, synthesised } = shot.summaries.get(this.shown) ?? {};
    const facts = [];
    if (confidence !== undefined) facts.push(`confidence ${percent(confidence)}`, `synthesised ${percent(synthesised)}`);
    if (changed !== undefined) facts.push(`${pixels(changed)} changed`);
    if (outside) facts.push(`${pixels(outside)} of them outside the matte`);
    byId("summary").value = facts.join(" · ");
  }

  describePixel() {
    const facts = [];
    const within = (area, x, y) => x >= 0 && y >= 0 && x < area.width && y < area.height;
    const [x, y] = this.pointer ? this.stage.pixelAt(this.pointer).map(Math.floor) : [-1, -1];
    if (this.pictures && within(this.pictures.window, x, y)) {
      const { window, box, filled, confidence, synthesised } = this.pictures;
      facts.push(`${x + window.left}, ${y + window.top}`);
      const i = (y - box.top) * box.width + x - box.left;
      if (within(box, x - box.left, y - box.top) && filled?.[i]) {
        const source = `from frame ${this.shown + framesAway(this.pictures, i)}`;
        facts.push(synthesised[i] > 127 ? "synthesised" : source, `confidence ${percent(confidence[i] / 255)}`);
      }
    }
    byId("probe").textContent = facts.join(" · ");
  }
}
