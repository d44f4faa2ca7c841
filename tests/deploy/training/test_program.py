"""Deploys examples/digits for a Raspberry Pi 4, and runs its train and infer under QEMU."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

CHECKOUT = Path(__file__).parents[3]
EXAMPLE = CHECKOUT / "examples/digits"
QEMU = ["qemu-aarch64", "-cpu", "cortex-a72"]
TRAIN = [*QEMU, "ship/train", "--threads", "1"]
SHORT_RUN = ["--lr", "0.005", "--seed", "3", "images.npy", "labels.npy"]


def run(*command, status=0):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture(scope="module", autouse=True)
def step_seconds(tmp_path_factory):
    """Trains for one epoch into tuned.safetensors, in the folder that all tests then use."""
    os.chdir(tmp_path_factory.mktemp("digits"))
    run(sys.executable, "-B", EXAMPLE / "export_model.py")
    report = json.loads(
        run(
            os.environ["CROSSTORCH"], "deploy", "digits.pt2", "raspberry-pi-4", "-o", "ship", "--train", "--json"
        ).stdout
    )
    assert report["checked"].endswith("3 training steps, with batches of 32, 21, 32")
    assert (
        report["bytes"] - report["weight_bytes"] - sum(each.lstat().st_size for each in Path("ship/lib").iterdir())
        < 3e6
    )
    numpy.save("x.npy", numpy.load("images.npy")[:35])
    numpy.save("y.npy", numpy.load("labels.npy")[:35])
    numpy.save("batch.npy", numpy.load("images.npy")[:32])
    result = run(*TRAIN, "--json", "-o", "tuned.safetensors", *SHORT_RUN)
    assert len(json.loads(result.stdout)["losses"]) == 47
    return float(re.findall(r"([\d.]+) ms a step", result.stderr)[-1]) / 1000


def test_pytorch_gets_the_accuracy_of_the_bundle():
    accuracies = re.findall(
        r"([\d.]+)%", run(sys.executable, "-B", EXAMPLE / "evaluate.py", *QEMU, "ship/infer").stdout
    )
    assert accuracies[0] == accuracies[1] and float(accuracies[0]) > 90


def test_a_run_that_is_killed_twenty_times_gives_the_same_weights(step_seconds):
    command = [*TRAIN, "--resume", "--checkpoint-steps", "1", "-o", "killed.safetensors", *SHORT_RUN]
    generator, steps = random.Random(0), []
    while len(steps) < 20:
        with subprocess.Popen(command, stderr=subprocess.PIPE) as child:
            child.stderr.readline()
            time.sleep(generator.uniform(0, 3.5 * step_seconds))
            child.kill()
        if child.returncode == 0:
            Path("killed.safetensors.checkpoint").unlink()
        elif steps or Path("killed.safetensors.checkpoint").exists():
            with safe_open("killed.safetensors.checkpoint", "numpy") as checkpoint:
                steps.append(int(checkpoint.metadata()["steps"]))
    run(*command)
    assert len(set(steps)) > 1
    assert Path("killed.safetensors").read_bytes() == Path("tuned.safetensors").read_bytes()
    assert not list(Path().glob(".killed*"))


def test_a_checkpoint_that_does_not_fit_the_disk_leaves_the_old_one():
    shutil.copy("tuned.safetensors.checkpoint", "full.checkpoint")
    words = ["--resume", "--epochs", "2", "--checkpoint-steps", "1", "-o", "full", "images.npy", "labels.npy"]
    assert "cannot write full.checkpoint" in run("prlimit", "--fsize=60000", *TRAIN, *words, status=1).stderr
    assert Path("full.checkpoint").read_bytes() == Path("tuned.safetensors.checkpoint").read_bytes()


def test_a_signal_ends_the_run_with_a_checkpoint():
    with subprocess.Popen(
        [*TRAIN, "--epochs", "9999", "-o", "stopped", "x.npy", "y.npy"], stderr=subprocess.PIPE
    ) as child:
        child.stderr.readline()
        child.terminate()
        assert b"--resume continues" in child.stderr.read()
    assert child.returncode == 128 + signal.SIGTERM and "exp_avg/0.weight" in load_file("stopped.checkpoint")


def test_the_stored_checkpoint_of_format_1_resumes():
    stored = CHECKOUT / "tests/compatibility/checkpoint-1"
    shutil.copy(stored / "digits.checkpoint", "old.checkpoint")
    losses = json.loads(
        run(*TRAIN, "--json", "--resume", "--epochs", "3", "-o", "old", stored / "x.npy", stored / "y.npy").stdout
    )
    assert losses["losses"] == pytest.approx(json.loads((stored / "later.json").read_text())["losses"], rel=1e-3)


def trained_on(x, y, *options, status=0):
    numpy.save("a.npy", x)
    numpy.save("b.npy", y)
    return run(*TRAIN, "--json", "-o", "other", *options, "a.npy", "b.npy", status=status)


def test_files_work_as_people_save_them():
    x, y = numpy.load("x.npy"), numpy.load("y.npy")
    expected = trained_on(x, y).stdout
    forms = [
        (x.astype(numpy.float64), y.astype(numpy.int32)),
        (numpy.asfortranarray(x[:, 0]), y.astype(numpy.uint8)[:, None]),
        (x.astype(">f2"), y.astype(numpy.float64)),
    ]
    assert [trained_on(*each).stdout for each in forms] == [expected] * 3
    assert trained_on(x, y, "--seed", "1").stdout != expected


def test_bad_data_is_refused_before_the_first_step():
    x, y = numpy.load("x.npy"), numpy.load("y.npy")
    cases = {
        "the value 10 in example 34, but a label must be": (x, numpy.append(y[1:], 10)),
        "the value -1 in example 34": (x, numpy.append(y[1:], -1)),
        "a.npy has 35, and b.npy has 34": (x, y[1:]),
        "not one-hot rows": (x, numpy.eye(10)[y]),
        "a.npy is uint8 [35, 1, 8, 8], but 'input' must be float32 [N, 1, 8, 8]": (x.astype(numpy.uint8), y),
        "it holds no examples": (x[:0], y[:0]),
    }
    for message, files in cases.items():
        result = json.loads(trained_on(*files, status=2).stdout)
        assert result["losses"] == [] and message in result["error"]["message"]
    assert "which train did not write" in run(*TRAIN, "-o", "y.npy", "x.npy", "y.npy", status=2).stderr
    assert (
        "made with other data" in run(*TRAIN, "--resume", "-o", "tuned.safetensors", "x.npy", "y.npy", status=2).stderr
    )


def test_nan_keeps_the_weights_and_statistics_of_the_last_good_step():
    x, y = numpy.load("x.npy"), numpy.load("y.npy")
    trained_on(x[:32], y[:32], "--no-shuffle")
    good = Path("other").read_bytes()
    Path("other").unlink()
    x[33, 0, 4, 4] = numpy.nan
    assert "step 2 failed: the loss is NaN" in trained_on(x, y, "--no-shuffle", status=1).stderr
    assert Path("other").read_bytes() == good
    assert "other is unchanged" in trained_on(x[:8], y[:8], "--lr", "1e30", "--epochs", "3", status=1).stderr
    assert Path("other").read_bytes() == good


def test_infer_refuses_weights_that_do_not_fit():
    weights = load_file("tuned.safetensors")
    cases = {
        "9.bias is F32 [9], and must be F32 [10]": weights | {"9.bias": weights["9.bias"][:9]},
        "the model has no tensor extra": weights | {"extra": weights["9.bias"]},
        "it lacks the tensor 9.bias": {name: each for name, each in weights.items() if name != "9.bias"},
    }
    for message, tensors in cases.items():
        save_file(tensors, "bad.safetensors")
        assert message in run(*QEMU, "ship/infer", "--weights", "bad.safetensors", "batch.npy", status=2).stderr
    Path("bad.safetensors").write_bytes(Path("tuned.safetensors").read_bytes()[:-1])
    assert "is truncated" in run(*QEMU, "ship/infer", "--weights", "bad.safetensors", "batch.npy", status=2).stderr
