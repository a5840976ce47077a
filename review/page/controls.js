// Keys, buttons and the mouse.

const player = new Player();
const { stage, timeline, look } = player;

const WIPE_GRIP = 16;
const EXPOSURE_STEP = 0.25;
let editingExposure = false;
let worstPlace;

function editExposure(on) {
  editingExposure = on;
  byId("stops").style.color = on ? "var(--doubt)" : "";
}

function toggleOverlay(overlay) {
  if (document.querySelector(`[data-overlay=${overlay}]`).disabled) return;
  player.set({ overlay: look.overlay === overlay ? "" : overlay });
}

function visitWorst(place) {
  worstPlace = place;
  if (player.worst.length) player.jump(player.worst.at(place));
}

function stepWorst(direction) {
  const continues = worstPlace !== undefined && player.worst.at(worstPlace) === player.frame;
  visitWorst(continues ? (worstPlace + direction) % player.worst.length : 0);
}

const togglePlay = () => (player.playing ? player.stop() : player.play());
const toggleView = (view) => player.set({ view: look.view === view ? "after" : view });
const expose = (steps) => player.set({ stops: look.stops + steps * EXPOSURE_STEP });
const step = (direction) => player.jump(player.next(player.frame, direction));
const showKeys = () => (byId("keys").open ? byId("keys").close() : byId("keys").showModal());
const fillScreen = () =>
  document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
const forKeys = (keys, action) => Object.fromEntries([...keys].map((key) => [key, () => action(key)]));

// What the list of keys says, and the action of each key.
const BINDINGS = [
  ["Space, ↓", "Play or stop", { " ": togglePlay, ArrowDown: togglePlay }],
  ["↑", "Reverse the direction of play", { ArrowUp: () => (player.direction *= -1) }],
  ["← →", "Step", { ArrowLeft: () => step(-1), ArrowRight: () => step(1) }],
  ["Home, End", "First and last frame", {
    Home: () => player.jump(player.next(player.end, 1)),
    End: () => player.jump(player.next(player.start, -1)),
  }],
  ["[ ] \\", "Set the in point, set the out point, clear both", {
    "[": () => player.setRange(player.frame, player.frame > player.end ? shot.last : player.end),
    "]": () => player.setRange(player.frame < player.start ? shot.first : player.start, player.frame),
    "\\": () => player.setRange(shot.first, shot.last),
  }],
  ["Page Down, Page Up", "Frames in need of a clean plate, the worst first", {
    PageDown: () => stepWorst(1),
    PageUp: () => stepWorst(-1),
  }],
  ["( )", "Swap before and after", forKeys("()", () => toggleView("before"))],
  ["F6, W", "Wipe; drag its line", forKeys(["F6", "w"], () => toggleView("wipe"))],
  ["D", "Difference", { d: () => toggleView("difference") }],
  ["M, O, P", "Matte, confidence, provenance", {
    m: () => toggleOverlay("matte"),
    o: () => toggleOverlay("confidence"),
    p: () => toggleOverlay("sources"),
  }],
  ["R, G, B, C", "One channel, or colour", forKeys("rgbc", (key) =>
    player.set({ channel: key === "c" || key === look.channel ? "" : key }),
  )],
  ["F", "Fit; drag to pan, and turn the wheel to zoom", { f: () => stage.fit() }],
  ["1 to 8", "Zoom to 1:1, up to 8:1", forKeys("12345678", (key) => stage.zoomTo(+key, player.pointer))],
  ["E", "Set exposure by dragging, or with the wheel", { e: () => editExposure(!editingExposure) }],
  ["+ -", "Exposure, in quarter stops", { ...forKeys("+=", () => expose(1)), ...forKeys("-_", () => expose(-1)) }],
  ["Backspace", "Reset exposure and channel", { Backspace: () => player.set({ stops: 0, channel: "" }) }],
  ["`", "Full screen", { "`": fillScreen }],
  ["?", "This list", { "?": showKeys }],
];
const actions = new Map(BINDINGS.flatMap(([, , keys]) => Object.entries(keys)));

const element = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent }, more);

for (const [keys, meaning] of BINDINGS) {
  byId("keys").firstChild.insertRow().append(element("th", keys), element("td", meaning));
}

addEventListener("keydown", (event) => {
  // Some keyboards need AltGr, which is Ctrl and Alt, for brackets.
  const forBrowser = event.metaKey || (event.ctrlKey && !event.altKey);
  if (forBrowser || event.target === byId("frame")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (!["e", "+", "=", "-", "_", "Shift"].includes(key)) editExposure(false);
  if (!actions.has(key)) return;
  event.preventDefault();
  actions.get(key)();
});

// A clicked button that kept the focus would be pressed again by Space.
addEventListener("pointerup", (event) => event.target !== byId("frame") && document.activeElement.blur());
addEventListener("resize", () => {
  stage.draw();
  timeline.draw(player);
});

for (const button of document.querySelectorAll("[data-view]")) {
  button.onclick = () => player.set({ view: button.dataset.view });
}
for (const button of document.querySelectorAll("[data-overlay]")) {
  button.onclick = () => toggleOverlay(button.dataset.overlay);
}
byId("fit").onclick = () => stage.fit();
byId("actual").onclick = () => stage.zoomTo(1);
byId("play").onclick = togglePlay;
byId("show-keys").onclick = byId("keys").onclick = showKeys;
byId("exposure").oninput = (event) => player.set({ stops: event.target.valueAsNumber });
byId("frame").onfocus = ({ target }) => {
  player.stop();
  target.select();
};
byId("frame").onkeyup = ({ key, target }) => ["Enter", "Escape"].includes(key) && target.blur();
byId("frame").onchange = ({ target: { valueAsNumber } }) =>
  player.jump(Number.isFinite(valueAsNumber) ? Math.round(valueAsNumber) : player.frame);

const isOnWipe = (point) => Math.abs(point[0] - stage.wipeAt()) < WIPE_GRIP * devicePixelRatio;
let drag;

stage.canvas.onpointerdown = (event) => {
  stage.canvas.setPointerCapture(event.pointerId);
  const start = (player.pointer = pointerOf(event));
  const { stops } = look;
  if (editingExposure) {
    drag = ([x]) => player.set({ stops: stops + Math.round((x - start[0]) / 16) * EXPOSURE_STEP });
  } else if (isOnWipe(start)) {
    drag = (point) => player.set({ wipe: stage.pixelAt(point)[0] / stage.image.width });
  } else {
    drag = (point) => stage.pan(point.map((at, axis) => at - player.pointer[axis]));
  }
};
stage.canvas.onpointermove = (event) => {
  const point = pointerOf(event);
  drag?.(point);
  player.pointer = point;
  stage.canvas.style.cursor = editingExposure || isOnWipe(point) ? "ew-resize" : "crosshair";
  player.describePixel();
};
stage.canvas.onlostpointercapture = () => {
  drag = undefined;
  editExposure(false);
};
stage.canvas.onpointerleave = () => {
  player.pointer = undefined;
  player.describePixel();
};
stage.canvas.onwheel = (event) => {
  event.preventDefault();
  if (editingExposure) expose(-Math.sign(event.deltaY));
  else stage.zoomTo(stage.zoom * 2 ** (-event.deltaY / 400), pointerOf(event));
};

timeline.canvas.onpointerdown = timeline.canvas.onpointermove = (event) => {
  if (event.type === "pointerdown") timeline.canvas.setPointerCapture(event.pointerId);
  if (event.buttons) player.jump(timeline.frameAt(event.offsetX));
};

function describeShot() {
  const summaries = [...shot.summaries.values()];
  const [hasMatte, hasOrigin] = ["outside", "doubt"].map((fact) => summaries.some((one) => fact in one));
  for (const button of document.querySelectorAll("[data-overlay]")) {
    button.disabled = !(button.dataset.overlay === "matte" ? hasMatte : hasOrigin);
  }
  byId("chart").replaceChildren(
    ...(hasOrigin
      ? [element("span", "Area in doubt"), element("span", "Confidence of the fill", { className: "line" })]
      : [element("span", "Area changed. For confidence, give the review its provenance.")]),
  );
  player.worst = worstFrames();
  const buttons = player.worst.map((at, place) => element("button", at, { onclick: () => visitWorst(place) }));
  byId("worst").replaceChildren(byId("worst").firstChild, ...buttons);
  byId("worst").hidden = !buttons.length;
  if (player.shown === undefined && !player.loading && summaries.length) player.go(player.next(shot.last, 1));
  timeline.draw(player);
}

document.title = byId("title").textContent = byId("title").title = shot.title;
loadSummaries(describeShot).then(() => {
  if (!shot.summaries.size) byId("message").textContent = "This page needs the folder frames beside it.";
});
