// Unpacks what packing.py made, and paints it. There is no WebGL, which remote desktops may lack.

const BLOCK = 8;
const PEAK_OF_ONE = 216;
const PEAKS_IN_A_DOUBLING = 12;
const FARTHEST_SOURCE = 32767;

const MATTE_COLOUR = [255, 40, 40];
const SYNTHESISED_COLOUR = [255, 40, 220];
const CONFIDENCE_COLOURS = [[255, 50, 30], [255, 220, 60], [40, 140, 255]];
const SOURCE_COLOURS = [[30, 110, 255], [235, 235, 235], [255, 140, 0]];
const OVERLAY_OPACITY = 0.6;
const LEAST_DIFFERENCE = 48;

async function decode(url) {
  const bitmap = await createImageBitmap(await (await fetch(url)).blob());
  const { width, height } = bitmap;
  const pen = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  pen.drawImage(bitmap, 0, 0);
  bitmap.close();
  return pen.getImageData(0, 0, width, height).data;
}

async function unpackPlane(url) {
  const rgba = await decode(url);
  const plane = new Uint8Array(rgba.length / 4);
  for (let i = 0; i < plane.length; i++) plane[i] = rgba[4 * i];
  return plane;
}

async function unpackColour(packed) {
  const [shares, peaks] = await Promise.all([decode(packed.shares), unpackPlane(packed.peaks)]);
  return { shares, peaks };
}

async function unpack({ window, box, ...packed }) {
  const [before, after, ...planes] = await Promise.all([
    unpackColour(packed.before),
    unpackColour(packed.after),
    ...Object.values(packed.planes).map(unpackPlane),
  ]);
  const named = Object.fromEntries(Object.keys(packed.planes).map((name, i) => [name, planes[i]]));
  const bytes = [before.shares, after.shares, ...planes].reduce((sum, a) => sum + a.length, 0);
  return { window, box, before, after, ...named, bytes };
}

const lastTable = { stops: undefined, codes: new Uint8ClampedArray(256 * 256) };

// The sRGB code of each share of each peak.
function displayTable(stops) {
  if (stops !== lastTable.stops) {
    lastTable.stops = stops;
    for (let i = 0; i < lastTable.codes.length; i++) {
      const peak = 2 ** (((i >> 8) - PEAK_OF_ONE) / PEAKS_IN_A_DOUBLING);
      const linear = Math.sinh((peak * (i & 255)) / 255) ** 2 * 2 ** stops;
      const curved = linear < 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055;
      lastTable.codes[i] = 255 * curved;
    }
  }
  return lastTable.codes;
}

// Paints `area` from column `from` of the picture on. With `only`, just where that is not zero.
function paintColour(image, { shares, peaks }, area, look, from = 0, only = undefined) {
  const table = displayTable(look.stops);
  const [red, green, blue] = look.channel === "" ? [0, 1, 2] : Array(3).fill("rgb".indexOf(look.channel));
  const { left, top, width, height } = area;
  const out = image.data;
  const blocks = Math.ceil(width / BLOCK);
  for (let y = 0; y < height; y++) {
    const [peakRow, shareRow] = [Math.floor(y / BLOCK) * blocks, y * blocks * BLOCK];
    const outRow = (y + top) * image.width + left;
    for (let x = Math.max(from - left, 0); x < width; x++) {
      if (only && !only[y * width + x]) continue;
      const peak = peaks[peakRow + ((x / BLOCK) | 0)] << 8;
      const source = 4 * (shareRow + x);
      const target = 4 * (outRow + x);
      out[target] = table[peak | shares[source + red]];
      out[target + 1] = table[peak | shares[source + green]];
      out[target + 2] = table[peak | shares[source + blue]];
      out[target + 3] = 255;
    }
  }
}

// Calls `visit` with each pixel's index in the planes, and that of its red in the image.
function eachInBox(image, { left, top, width, height }, visit) {
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) visit(y * width + x, 4 * ((y + top) * image.width + left + x));
  }
}

function paintDifference(image, { box, difference }, stops) {
  const out = image.data.fill(0);
  for (let alpha = 3; alpha < out.length; alpha += 4) out[alpha] = 255;
  const gain = 2 ** (stops / 2);
  eachInBox(image, box, (i, at) => {
    if (!difference[i]) return;
    out[at] = out[at + 1] = out[at + 2] = Math.max(LEAST_DIFFERENCE, gain * difference[i]);
  });
}

function ramp([low, middle, high]) {
  return Array.from({ length: 256 }, (_, code) => {
    const end = code < 128 ? low : high;
    return middle.map((value, c) => value + ((end[c] - value) * Math.abs(code - 127.5)) / 127.5);
  });
}

const framesAway = (pictures, i) => pictures.awayHigh[i] * 256 + pictures.awayLow[i] - FARTHEST_SOURCE;

function paintOverlay(image, pictures, overlay) {
  const out = image.data;
  const tint = (at, colour, code) => {
    const share = (OVERLAY_OPACITY * code) / 255;
    for (let c = 0; share && c < 3; c++) out[at + c] += share * (colour[c] - out[at + c]);
  };
  const { box, matte, filled, confidence, synthesised } = pictures;
  if (overlay === "matte" && matte) {
    eachInBox(image, box, (i, at) => tint(at, MATTE_COLOUR, matte[i]));
  } else if (overlay === "confidence" && filled) {
    const colours = ramp(CONFIDENCE_COLOURS);
    eachInBox(image, box, (i, at) => tint(at, colours[confidence[i]], filled[i]));
  } else if (overlay === "sources" && filled) {
    const colours = ramp(SOURCE_COLOURS);
    eachInBox(image, box, (i, at) => {
      if (!filled[i]) return;
      const away = framesAway(pictures, i);
      const code = Math.round(127.5 * (1 + away / (Math.abs(away) + 2)));
      tint(at, synthesised[i] > 127 ? SYNTHESISED_COLOUR : colours[code], filled[i]);
    });
  }
}

// All is joined at full size. Layers that were each scaled down would show a fringe of the plate.
function paint(image, pictures, look) {
  if (look.view === "difference") {
    paintDifference(image, pictures, look.stops);
  } else {
    const { width, height } = image;
    paintColour(image, pictures.before, { left: 0, top: 0, width, height }, look);
    const from = { before: width, after: 0, wipe: Math.round(look.wipe * width) }[look.view];
    paintColour(image, pictures.after, pictures.box, look, from, pictures.difference);
  }
  paintOverlay(image, pictures, look.overlay);
}
