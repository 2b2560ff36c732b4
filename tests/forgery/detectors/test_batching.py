import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import forgery
from forgery.cli import main
from forgery.detectors.batching import Batcher
from forgery.detectors.registry import bundled_models, load_detector
from tests.support.commands import json_lines, wait_until
from tests.support.pictures import photo, write


def behind_a_busy_pass(words, most):
    """Call with each word while a first pass is held up. A word's length is its kind."""
    passes, go = [], threading.Event()

    def run(batch):
        passes.append(sorted(batch))
        go.wait(60)
        if "bad" in batch:
            raise MemoryError
        return [word.upper() for word in batch]

    batcher = Batcher(most)
    with ThreadPoolExecutor(len(words) + 1) as pool:
        pool.submit(batcher, run, "first", 5)
        wait_until(lambda: passes)
        answers = [pool.submit(batcher, run, word, len(word)) for word in words]
        wait_until(lambda: len(batcher._waiting) == len(words) + 1)
        go.set()
    return passes[1:], answers


def test_waiting_callers_of_one_kind_share_a_pass():
    words = ["a", "b", "c", "d", "e", "xx", "yy"]
    passes, answers = behind_a_busy_pass(words, most=4)
    assert [answer.result() for answer in answers] == [word.upper() for word in words]
    assert sorted(map(len, passes)) == [1, 2, 4] and ["xx", "yy"] in passes


def test_a_failed_pass_fails_its_own_callers_only():
    _, (bad, beside, other) = behind_a_busy_pass(["bad", "too", "fine"], most=4)
    assert type(bad.exception()) is type(beside.exception()) is MemoryError and other.result() == "FINE"


@pytest.mark.parametrize("model", bundled_models())
def test_a_picture_gets_the_same_answer_in_a_batch(model):
    detector = load_detector(model, "cpu", optimize=False)
    pictures = [photo(0, (200, 300)), photo(1, (130, 195))]
    batch = [detector.prepare(pixels) for pixels in pictures]
    with torch.inference_mode():
        together = detector.infer_batch(batch)
    for pixels, inputs, outputs in zip(pictures, batch, together, strict=True):
        alone, shared = detector.analyze(pixels), detector.conclude(inputs, outputs, pixels.shape[:2])
        assert shared.score == pytest.approx(alone.score, abs=1e-4)
        assert not detector.localizes or np.allclose(shared.heatmap, alone.heatmap, atol=1e-3)


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA"))]
)
def test_a_batched_folder_agrees_with_the_cpu(device, trace_net, tmp_path, monkeypatch, capsys):
    shapes = [(200, 300), (300, 200), (130, 195), (200, 300), (300, 200)]
    paths = [write(tmp_path / f"{n}.png", photo(n, shape)) for n, shape in enumerate(shapes)]
    (tmp_path / "bad.png").write_bytes(b"no picture")
    monkeypatch.setattr(forgery.detectors.base, "batch_size", lambda device: 4)
    assert main(["detect", str(tmp_path), "--json", "--device", device]) == 1
    *rows, bad = json_lines(capsys.readouterr().out)
    assert bad["error"] and [row["path"] for row in rows] == list(map(str, paths))
    assert [row["score"] for row in rows] == pytest.approx([trace_net.analyze(p).score for p in paths], abs=0.03)
