// The picture on the screen. Lengths are in device pixels, so that 1:1 holds on any display.

const LEAST_ZOOM = 1 / 32;
const MOST_ZOOM = 64;

function penFor(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, ...size);
  return pen;
}

const pointerOf = (event) => [event.offsetX * devicePixelRatio, event.offsetY * devicePixelRatio];

class Stage {
  canvas = byId("stage");
  sheet = new OffscreenCanvas(1, 1);
  image = new ImageData(1, 1);
  fitted = true;
  zoom = 1;
  corner = [0, 0];

  show(pictures, look) {
    const { width, height } = pictures?.window ?? this.image;
    if (width !== this.image.width || height !== this.image.height) {
      this.image = new ImageData(width, height);
      Object.assign(this.sheet, { width, height });
    }
    if (pictures) paint(this.image, pictures, look);
    else this.image.data.fill(0);
    this.sheet.getContext("2d").putImageData(this.image, 0, 0);
    this.wipe = pictures && look.view === "wipe" ? look.wipe : undefined;
    this.draw();
  }

  draw() {
    const pen = penFor(this.canvas);
    const { width, height } = this.image;
    if (this.fitted) {
      this.zoom = Math.min(this.canvas.width / width, this.canvas.height / height);
      this.corner = [this.canvas.width - width * this.zoom, this.canvas.height - height * this.zoom];
      this.corner = this.corner.map((spare) => spare / 2);
    }
    const [left, top] = this.corner.map(Math.round);
    pen.imageSmoothingEnabled = this.zoom < 1 || this.fitted;
    pen.imageSmoothingQuality = "medium";
    pen.drawImage(this.sheet, left, top, width * this.zoom, height * this.zoom);
    if (this.wipe !== undefined) {
      const [x, unit] = [Math.round(this.wipeAt()), devicePixelRatio];
      pen.fillStyle = "white";
      pen.fillRect(x, top, unit, height * this.zoom);
      pen.fillRect(x - 3 * unit, this.canvas.height - 28 * unit, 7 * unit, 28 * unit);
    }
    byId("zoom").value = `${Math.round(100 * this.zoom)}%`;
  }

  wipeAt() {
    return this.corner[0] + this.wipe * this.image.width * this.zoom;
  }

  pixelAt(point) {
    return point.map((at, axis) => (at - Math.round(this.corner[axis])) / this.zoom);
  }

  fit() {
    this.fitted = true;
    this.draw();
  }

  zoomTo(zoom, point = [this.canvas.width / 2, this.canvas.height / 2]) {
    zoom = clamp(zoom, LEAST_ZOOM, MOST_ZOOM);
    this.corner = point.map((at, axis) => at - ((at - this.corner[axis]) * zoom) / this.zoom);
    this.zoom = zoom;
    this.pan([0, 0]);
  }

  pan(step) {
    this.corner = this.corner.map((at, axis) => at + step[axis]);
    this.fitted = false;
    this.draw();
  }
}
