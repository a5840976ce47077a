import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from cleanplate.api import CleanplateError
from cleanplate.networks import catalogue, weights
from cleanplate.training import checkpoint, rehearsal, run
from cleanplate.training.courses import holes, upscale
from cleanplate.training.courses.choice import course_for
from cleanplate.training.courses.polish import _blur_penalty
from cleanplate.training.crops import Crops
from cleanplate.training.library import Library
from cleanplate.training.loop import Budget, Trainer
from cleanplate.training.muon import orthogonalised
from cleanplate.training.reading import read_folder
from cleanplate.training.request import Request
from cleanplate.training.workers import results

from support.files import pixels_of, save
from support.learned import collage, panning_shot


@pytest.fixture(autouse=True)
def small_examples(monkeypatch):
    monkeypatch.setattr(upscale, "SIDE", 8)
    monkeypatch.setattr(upscale.UpscaleCourse, "batch_size", 2)
    monkeypatch.setattr(rehearsal, "SHAPE", (64, 96))
    monkeypatch.setattr(rehearsal, "FRAMES", 4)
    monkeypatch.setattr(rehearsal, "LEAST_PIXELS", 1)
    monkeypatch.setattr(holes, "HELD_OUT", 1)
    monkeypatch.setattr(holes.HoleCourse, "crop", (32, 32))
    monkeypatch.setattr(run, "VALIDATION_BATCHES", 1)


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for seed in range(2):
        save(folder / f"{seed}.png", (255 * np.sqrt(collage(90, 120, seed))).astype(np.uint8))
    return folder


def trainer_of(model, preset, photos):
    torch.manual_seed(0)
    request = Request(model, photos.parent / "w.safetensors", photos, preset=preset, steps=20)
    course = course_for(request, catalogue.build(model, preset), read_folder(photos, True))
    return Trainer(course, preset, torch.device("cpu"), 0)


def parts_of(network):
    return {
        name: torch.cat([p.detach().flatten() for p in part.parameters()])
        for name, part in network.generator.named_children()
        if name != "tail"
    }


@pytest.mark.parametrize("preset", catalogue.PRESETS)
@pytest.mark.parametrize("model", ["upscale2", "inpaint"])
def test_each_of_the_three_steps_trains_its_own_parts(photos, model, preset):
    trainer = trainer_of(model, preset, photos)
    course = trainer.course
    course.stages = [type(s)(s.name, 1, s.trains, s.adversarial) for s in course.stages[:4]]
    trained, before = {stage.name: set() for stage in course.stages}, parts_of(course.network)
    for stage, _ in trainer.run(Budget(8)):
        after = parts_of(course.network)
        trained[stage.name] |= {name for name in after if not after[name].equal(before[name])}
        before = after
    assert list(trained.values()) == [
        {"encoder", "decoder"},
        {"non_local", "decoder"},
        {"refiner"},
        {"encoder", "non_local", "decoder", "refiner"},
    ]
    for adversary in course.adversaries:
        assert adversary.optimiser.state
        assert max(weight.abs().max() for weight in adversary.critic.parameters()) <= 0.01


@pytest.mark.parametrize("model", ["upscale4", "inpaint", "polish", "mesh"])
def test_the_loss_falls_on_a_repeated_batch(photos, model):
    trainer = trainer_of(model, "compact", photos)
    course, batch = trainer.course, trainer.validation_batch(0)
    course.stages, course.batch = course.stages[-1:], lambda rng: batch
    losses = [loss for _, loss in trainer.run(Budget(6))]
    assert losses[-1] < losses[0]


def test_no_stage_is_skipped_however_short_its_share(photos):
    trainer = trainer_of("upscale2", "compact", photos)
    assert [stage for stage, _ in trainer.run(Budget(5))] == trainer.course.stages


def test_blur_has_a_price_which_pushes_the_fills_own_edges_back():
    fill = torch.from_numpy(collage(32, 32)).permute(2, 0, 1)[None]
    hole, soft = torch.ones(1, 1, 32, 32), fill.mean() + (fill - fill.mean()) / 2
    assert _blur_penalty(fill, fill, hole) == 0
    assert _blur_penalty(fill, soft, hole) > 0.5
    soft.requires_grad_()
    (push,) = torch.autograd.grad(-_blur_penalty(fill, soft, hole), soft)
    assert (push * fill).sum() > 0


def test_a_resumed_run_ends_where_an_unbroken_one_does(photos, tmp_path):
    unbroken, resumed = (trainer_of("upscale2", "compact", photos) for _ in range(2))
    for _ in unbroken.run(Budget(6)):
        if unbroken.tally.step == 3:
            (tmp_path / "saved").write_bytes(checkpoint.dump(unbroken, {}))
    checkpoint.restore(resumed, {}, tmp_path / "saved")
    assert len(list(resumed.run(Budget(6)))) == 3
    torch.testing.assert_close(
        *(t.modules.state_dict() for t in (resumed, unbroken)), atol=0, rtol=0
    )


def test_the_command_writes_weights_that_a_node_takes_and_resumes(photos, tmp_path, cleanplate):
    output = tmp_path / "mine.safetensors"
    words = ["train", "upscale2", "--data", photos, "--output", output]
    code, _, log = cleanplate(*words, "--steps", 2)
    assert (code, log.count("assuming"), "validation" in log) == (0, 1, True)
    assert pixels_of(tmp_path / "mine.run/validation-000002.png").shape == (32, 48, 3)
    assert "at step 2" in cleanplate(*words, "--steps", 3)[2]
    assert weights.describe(output)["step"] == 3
    large = tmp_path / "large.png"
    assert cleanplate("upscale", photos / "0.png", "--weights", output, "--output", large)[0] == 0
    assert pixels_of(large).shape == (180, 240, 3)
    code, _, error = cleanplate(*words, "--seed", 1)
    assert code == 1 and "from a run with seed 0, not 1" in error


def test_sigterm_saves_every_step(photos, tmp_path, cleanplate, monkeypatch):
    step = Trainer._step

    def signalled(trainer, *arguments):
        if trainer.tally.step == 1:
            signal.raise_signal(signal.SIGTERM)
        return step(trainer, *arguments)

    monkeypatch.setattr(Trainer, "_step", signalled)
    output = tmp_path / "mine.safetensors"
    words = ["train", "upscale2", "--data", photos, "--output", output]
    assert cleanplate(*words, "--steps", 500)[0] == 143
    assert not output.exists()
    assert "at step 2" in cleanplate(*words, "--steps", 3)[2]


def test_adapting_starts_from_the_shipped_weights_and_never_sees_under_the_mask(
    tmp_path, cleanplate
):
    results = []
    for under in (0.0, 50.0):
        panning_shot(folder := tmp_path / str(under), under)
        words = [
            "train",
            "inpaint",
            "--shot",
            folder / "plate.#.exr",
            "--mask",
            folder / "mask.exr",
        ]
        assert cleanplate(*words, "--steps", 2, "--output", folder / "w.safetensors")[0] == 0
        results.append(load_file(folder / "w.safetensors"))
    torch.testing.assert_close(*results, atol=0, rtol=0)
    shipped = load_file(catalogue.shipped("inpaint"))
    assert 0 < max((results[0][name] - shipped[name]).abs().max() for name in shipped) < 0.01


def test_workers_change_no_weight(photos, tmp_path, cleanplate):
    trained = []
    for workers in (0, 1):
        output = tmp_path / f"{workers}.safetensors"
        words = ["--steps", 2, "--batch", 2, "--rehearsals", 1, "--workers", workers]
        code, _, log = cleanplate("train", "polish", "--data", photos, *words, "--output", output)
        assert code == 0, log
        trained.append(load_file(output))
    torch.testing.assert_close(*trained, atol=0, rtol=0)


def test_a_workers_error_keeps_its_message():
    with pytest.raises(CleanplateError, match=r"^no example 3$"):
        next(results(refuse, [3], workers=1))


def refuse(number):
    raise CleanplateError(f"no example {number}")


def test_crops_avoid_what_is_hidden_and_prefer_what_is_busy():
    rng = np.random.default_rng(0)
    plain, busy = np.zeros((2, 90, 120, 3), np.float16)
    busy[:] = rng.random(busy.shape)
    busy[40, 61] = np.nan
    crops = Crops(Library([[plain], [busy]]), 16, (1, 1.5))
    cut = torch.cat([crops.batch(rng, 50, torch.device("cpu")) for _ in range(8)])
    assert cut.shape == (400, 3, 16, 16) and cut.isfinite().all()
    assert 0.7 < cut.flatten(1).any(1).float().mean() < 1
    with pytest.raises(CleanplateError, match="free of masks"):
        Crops(Library([[busy]]), 64, (1,))


def test_two_processes_share_their_gradients(tmp_path):
    script = tmp_path / "pair.py"
    script.write_text(
        "import sys, torch\n"
        "from cleanplate.training import processes\n"
        "from cleanplate.training.processes import average_gradients, joined\n"
        "with joined(torch.device('cpu')):\n"
        "    weight = torch.zeros(1, 2, 2, 2).to(memory_format=torch.channels_last)\n"
        "    weight.grad = torch.full_like(weight, processes.rank())\n"
        "    average_gradients([weight])\n"
        "    sys.exit(weight.grad.unique().tolist() != [0.5])\n"
    )
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    local = [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    done = subprocess.run([*torchrun, *local, script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_muon_evens_out_the_singular_values():
    matrix = torch.randn(20, 6, generator=torch.Generator().manual_seed(0)) * torch.logspace(
        0, 1.5, 6
    )
    values = torch.linalg.svdvals(orthogonalised(matrix[None]))
    assert 0.6 < values.min() < values.max() < 1.25


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("mesh", 2, "either --data or --shot"),
        ("polish --shot plate.#.exr", 2, "--shot needs --mask"),
        ("mesh --data photos --preset paper", 2, "no paper preset"),
        ("mesh --data photos --steps 0", 2, "above 0"),
        ("mesh --data photos --output photos/0.png", 2, "must end in .safetensors"),
        ("mesh --data photos --from mesh.safetensors", 2, "would overwrite"),
        ("mesh --data photos --from photos/0.png", 1, "cannot be read as weights"),
        ("mesh --data photos --mask-channel A", 2, "goes with --mask"),
        ("mesh --shot photos/0.png --mask photos/1.png --mask-channel hat", 2, "hat"),
        ("mesh --data photos --rehearsals 5", 2, "is for inpaint and polish"),
        ("mesh --data nowhere", 1, "nowhere is not a folder"),
        ("mesh --data empty", 1, "empty holds no .exr"),
    ],
)
def test_mistakes_are_named(photos, monkeypatch, cleanplate, words, code, cause):
    monkeypatch.chdir(photos.parent)
    (photos.parent / "empty").mkdir()
    found, _, error = cleanplate("train", *words.split())
    assert found == code and cause in error


def test_a_changed_mask_changes_the_fingerprint():
    picture = np.ones((100, 100, 3), np.float16)
    masked = picture.copy()
    masked[10:20, 10:20] = np.nan
    assert Library([[picture]]).fingerprint != Library([[masked]]).fingerprint


def test_the_paper_preset_is_not_trained_from_compact_weights(photos, tmp_path):
    start = catalogue.shipped("upscale2")
    request = Request("upscale2", tmp_path / "w.safetensors", photos, preset="paper", start=start)
    with pytest.raises(CleanplateError, match="holds compact weights"):
        run.train(request)
