"""The loop and its settings, on a toy stage."""

import gzip
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import toy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from kgchat.data import lines
from kgchat.data.dialogue import read_dialogues, stream_dialogues
from kgchat.errors import KgchatError
from kgchat.paths import home
from kgchat.training import trainer as loop
from kgchat.training import updates
from kgchat.training.state import StageState
from kgchat.training.store import Store
from kgchat.training.trainer import Trainer


def after_steps(count, **settings):
    trainer = toy.trainer("run", **settings)
    Path("run").mkdir(exist_ok=True)
    for _ in range(count):
        trainer._train_step()
    return trainer


def test_a_batch_in_parts_gives_the_gradient_of_the_whole():
    whole, parts = (after_steps(3, examples_at_once=size) for size in (None, 3))
    moments = (
        [state["exp_avg"] for state in trainer.updater.optimizer.state.values()]
        for trainer in (whole, parts)
    )
    torch.testing.assert_close(*moments)
    torch.testing.assert_close(toy.weights(whole), toy.weights(parts))


def test_the_optimiser_settings_give_plain_adamw():
    settings = {"betas": (0.5, 0.8), "weight_decay": 0.3}
    trainer = after_steps(
        3, schedule="constant", pretrained_learning_rate=0.01, max_gradient_norm=0.2, **settings
    )
    model = toy.Line()
    groups = [{"params": model.body.parameters()}, {"params": model.extra.parameters(), "lr": 0.01}]
    optimizer = torch.optim.AdamW(groups, lr=0.1, **settings)
    for batch in trainer.batches:
        model.objective(list(batch), 0)[0].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.2)
        optimizer.step()
        optimizer.zero_grad()
    torch.testing.assert_close(trainer.model.state_dict(), model.state_dict())


def test_patience_stops_a_stage_and_survives_a_resume(monkeypatch):
    losses = {1: 3.0, 2: 2.0, 3: 2.5, 4: 2.1, 5: 2.0, 6: 0.1}
    monkeypatch.setattr(Trainer, "_validation_figures", lambda t: {"loss": losses[t.progress.step]})
    first, second = (toy.trainer("run", epochs=8, validations=17, patience=3) for _ in range(2))
    step = first._train_step
    first._train_step = lambda: first._interrupt.set() if first.progress.step == 4 else step()
    with pytest.raises(KeyboardInterrupt):
        first.fit()
    second.fit()
    assert (first.progress.step, second.progress.step) == (4, 5)


def test_a_long_stage_saves_between_validations_and_tells_its_time(monkeypatch, capsys):
    saved, save = [], StageState.save
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(StageState, "save", lambda *a: saved.append(a[2].step) or save(*a))
    toy.trainer("run", epochs=4).fit(later_stages=["next"])
    assert saved == list(range(10))
    assert " s left; still to be timed: next" in capsys.readouterr().err


@pytest.mark.parametrize("what", ["loss", "gradient"])
def test_a_nan_stops_the_stage_and_leaves_its_last_state(what):
    broken, resumed = (toy.trainer("run", epochs=4, validations=3) for _ in range(2))

    def objective(points, done):
        loss, figures = broken.model.objective(points, done)
        if broken.progress.step == 4:
            loss = loss * math.nan if what == "loss" else loss + (0 * loss).sqrt()
        return loss, figures

    broken.stage = replace(broken.stage, objective=objective)
    with pytest.raises(KgchatError, match=f"{what} is not a number at step 4.*--init run"):
        broken.fit()
    unbroken = toy.trainer("other", epochs=4, validations=3)
    resumed.fit()
    unbroken.fit()
    assert torch.equal(toy.weights(resumed), toy.weights(unbroken))


def test_float16_scales_the_loss_and_skips_a_step_that_overflows(monkeypatch):
    plain = after_steps(3)
    monkeypatch.setattr(updates, "precision", lambda: torch.float16)
    scaled = after_steps(3)
    torch.testing.assert_close(toy.weights(scaled), toy.weights(plain))
    before, updater = toy.weights(scaled), scaled.updater
    updater.backward(scaled.model.body.weight.sum() * 1e35)
    assert updater.step(1, 3) and torch.equal(toy.weights(scaled), before)
    scaled.state.save(updater, scaled.progress)
    resumed = toy.trainer("run")
    resumed.state.restore(resumed.updater)
    assert resumed.updater.scaler.get_scale() == 2**15


SHAPES = array_shapes(min_dims=0, min_side=0)


@given(st.lists(arrays(st.sampled_from(["bool", "int32", "float16"]), SHAPES), max_size=4))
def test_a_store_gives_back_what_it_was_given_and_leaves_no_file(given_arrays):
    store = Store.of(toy.Point(x, np.float32(0.5), np.True_) for x in given_arrays)
    assert not list(home().iterdir())
    for point, x in zip(store[::-1], given_arrays[::-1], strict=True):
        np.testing.assert_array_equal(point.x, x, strict=True)
        assert point[1:] == (0.5, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["talk.jsonl", "talk.jsonl.gz"])
def test_dialogues_are_read_however_they_were_saved(name, encoding):
    texts = [*["Is the ferry late today?"] * 300, "The café’s crème brûlée costs £5."]
    talks = ({"messages": [{"role": "user", "content": text}]} for text in texts)
    data = "\r\n".join(json.dumps(talk, ensure_ascii=False) for talk in talks).encode(encoding)
    Path(name).write_bytes(gzip.compress(data) if name.endswith("gz") else data)
    assert [dialogue.context().last for dialogue in read_dialogues(Path(name))] == texts


def test_dialogues_are_read_a_line_at_a_time(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_CHARS", 100)
    Path("talk.jsonl").write_text('{"id": 1, "messages": []}\n\n' + "[" * 500)
    dialogues = stream_dialogues(Path("talk.jsonl"))
    assert next(dialogues).id == 1
    with pytest.raises(KgchatError, match="jsonl:3 is over 100 characters"):
        next(dialogues)


def test_a_cut_off_archive_of_dialogues_is_named():
    Path("talk.jsonl.gz").write_bytes(gzip.compress(b'{"messages": []}\n' * 50)[:-12])
    with pytest.raises(KgchatError, match="Give a whole, readable file"):
        read_dialogues(Path("talk.jsonl.gz"))
