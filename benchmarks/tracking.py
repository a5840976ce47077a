"""SAM 2 through the command and the API, beside plain transformers, on the same shot.

    python benchmarks/tracking.py FRAMES MASKS

Each folder holds one picture for each frame, as a DAVIS clip does. The first mask is the key.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

MODEL = "facebook/sam2.1-hiera-tiny"
API = "import sys; from cleanplate.api import track_graph; track_graph(*sys.argv[1:]).render()"


def plain(frames, key, folder, precision):
    """transformers' own video session, as its manual shows it. Prints each frame's seconds."""
    import torch
    from transformers import Sam2VideoInferenceSession, Sam2VideoModel

    kind = getattr(torch, precision)
    model = Sam2VideoModel.from_pretrained(MODEL, dtype=kind)
    side = (model.config.image_size,) * 2
    session = Sam2VideoInferenceSession(dtype=kind)
    session.obj_with_new_inputs = [1]
    mask = cv2.resize(cv2.imread(str(key), cv2.IMREAD_GRAYSCALE), side) > 0
    session.add_mask_inputs(session.obj_id_to_idx(1), 0, torch.tensor(mask).float()[None, None])
    for number, path in enumerate(frames):
        start, picture = time.perf_counter(), cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        pixels = (cv2.resize(picture, side) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        logits = model(session, frame=torch.tensor(pixels).permute(2, 0, 1).to(kind)).pred_masks
        found = cv2.resize(logits[0, 0].float().numpy(), picture.shape[1::-1]) > 0
        cv2.imwrite(f"{folder}/out.{number:04}.png", np.uint8(255 * found))
        print(f"{time.perf_counter() - start:.1f}", end=" ", flush=True)
    print("s")


def measure(name, command, folder, masks):
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "CLEANPLATE_CACHE": cache}
        child = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL, cwd=folder)
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{name} failed")
    overlaps = []
    for number, path in enumerate(masks[1:], 1):
        truth = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) > 0
        found = cv2.imread(f"{folder}/out.{number:04}.png", cv2.IMREAD_GRAYSCALE) > 127
        overlaps.append(((truth & found).sum() + 1) / ((truth | found).sum() + 1))
    print(
        f"{name}: {len(masks)} frames, {1000 * seconds / len(masks):.0f} ms a frame, "
        f"{usage.ru_maxrss >> 10} MB, J {np.mean(overlaps):.3f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path)
    parser.add_argument("masks", type=Path)
    parser.add_argument("--plain-frames", type=int, default=10, help="how many it is given")
    parser.add_argument("--precision", choices=("float32", "bfloat16"), default="float32")
    parser.add_argument("--plain", metavar="FOLDER", help="only run transformers, into this")
    args = parser.parse_args()
    frames, masks = (sorted(path.absolute().iterdir()) for path in (args.frames, args.masks))
    if args.plain:
        plain(frames[: args.plain_frames], masks[0], args.plain, args.precision)
        return
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(frames):
            Path(folder, f"plate.{number:04}{path.suffix}").symlink_to(path)
        plate, key, out = f"plate.####{frames[0].suffix}", f"0={masks[0]}", "out.####.png"
        program = Path(sys.executable).with_name("cleanplate")
        measure("command", [program, "track", plate, "--key", key, "--output", out], folder, masks)
        measure("API", [sys.executable, "-c", API, plate, key, out], folder, masks)
        words = [sys.executable, Path(__file__).absolute(), frames[0].parent, masks[0].parent]
        words += [f"--precision={args.precision}", f"--plain-frames={args.plain_frames}"]
        measure("transformers", [*words, "--plain", folder], folder, masks[: args.plain_frames])


if __name__ == "__main__":
    main()
