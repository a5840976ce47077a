// The shot's files. Frames that were never rendered have none, and are passed over.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const MEMORY_BUDGET = 1 << 30;
const SUMMARIES_AT_ONCE = 256;

const shot = {
  ...JSON.parse(byId("facts").textContent),
  summaries: new Map(),
  unpacked: new Map(), // Promises by frame, the least recently used first.
  sizes: new Map(),
};

// Each of a frame's scripts calls this.
function deliver(version, content) {
  if (version === shot.version) document.currentScript.content = content;
}

function load(kind, frame) {
  return new Promise((resolve) => {
    const script = document.createElement("script");
    script.src = `frames/${kind}.${frame}.js`;
    script.onload = script.onerror = () => {
      resolve(script.content);
      script.content = undefined;
      script.remove();
    };
    document.head.append(script);
  });
}

async function loadSummaries(onProgress) {
  for (let start = shot.first; start <= shot.last; start += SUMMARIES_AT_ONCE) {
    const length = Math.min(SUMMARIES_AT_ONCE, shot.last - start + 1);
    const batch = await Promise.all(Array.from({ length }, (_, i) => load("summary", start + i)));
    batch.forEach((summary, i) => summary && shot.summaries.set(start + i, summary));
    onProgress();
  }
}

// Resolves to nothing if the frame's file is missing or damaged.
function picturesOf(frame) {
  const pictures = shot.unpacked.get(frame) ?? fetchPictures(frame);
  shot.unpacked.delete(frame);
  shot.unpacked.set(frame, pictures);
  return pictures;
}

async function fetchPictures(frame) {
  const pictures = await load("pictures", frame).then(unpack).catch(() => undefined);
  shot.sizes.set(frame, pictures?.bytes ?? 0);
  let used = [...shot.sizes.values()].reduce((sum, size) => sum + size);
  for (const old of shot.unpacked.keys()) {
    if (used <= MEMORY_BUDGET) break;
    if (!shot.sizes.has(old)) continue;
    used -= shot.sizes.get(old);
    shot.sizes.delete(old);
    shot.unpacked.delete(old);
  }
  return pictures;
}

// Peaks of doubt, the worst first. They keep apart, as one clean plate serves its neighbours too.
function worstFrames(count = 5) {
  const apart = clamp((shot.last - shot.first) / 10, 3, 24);
  const doubtful = [...shot.summaries].filter(([, summary]) => summary.doubt >= 1);
  doubtful.sort(([, a], [, b]) => b.doubt - a.doubt);
  const worst = [];
  for (const [frame, { doubt }] of doubtful) {
    const isPeak = [-1, 1].every((step) => !(shot.summaries.get(frame + step)?.doubt > doubt));
    if (isPeak && worst.every((other) => Math.abs(other - frame) > apart)) worst.push(frame);
    if (worst.length === count) break;
  }
  return worst;
}
