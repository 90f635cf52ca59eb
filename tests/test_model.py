import pytest
import torch
import transformers

from kgchat.models.colv import prompt, window
from kgchat.models.colv.generator import DecoderStep, PromptEncoder
from kgchat.models.colv.response_terms import NO_TARGET
from kgchat.models.colv.selector import SelectorInput
from kgchat.models.layers import trained_weights
from kgchat.models.t5_decoder import T5Decoder
from kgchat.runtime.checkpoint import read_config
from kgchat.runtime.torch_backend import build_colv, load_weights


@pytest.fixture
def model(tiny_checkpoint):
    torch.manual_seed(0)
    model = build_colv(read_config(tiny_checkpoint))
    load_weights(model, tiny_checkpoint)
    return model.cpu()


def selector_input(candidates):
    owners = torch.tensor([[-1] * 4 + [k for k in range(candidates) for _ in range(3)]])
    turns = torch.where(owners < 0, window.LAST_TURN, window.KNOWLEDGE)
    hints, scores = torch.randn(1, candidates, 16), torch.randn(1, candidates)
    tokens = torch.randint(5, 300, owners.shape)
    return SelectorInput(tokens, turns, owners, hints, scores, torch.randn(1, 16))


def a_prompt(length=9):
    parts = [prompt.CONTEXT] * (length - 6) + [prompt.SENTENCE] * 4 + [prompt.SPAN] * 2
    return torch.randint(3, 90, (1, length)), torch.tensor([parts])


def step(model, previous, z_r, tokens, parts, past=None):
    everything = torch.arange(model.generator.vocabulary.num_embeddings)
    _, _, *given = PromptEncoder(model.generator)(tokens, parts, everything)
    past = past or [layer[:, :, :0] for layer in given[2:]]
    inputs = (torch.tensor([[previous]]), z_r, tokens, parts, *given, *past)
    probabilities, *past = DecoderStep(model.generator)(*inputs)
    return probabilities[0, 0], past


def test_the_decoder_is_t5s(tiny_checkpoint):
    t5 = transformers.T5Model.from_pretrained(read_config(tiny_checkpoint).writer).eval()
    source, tokens = torch.randn(2, 7, 32), torch.randint(3, 90, (2, 140))
    present = torch.arange(7) < torch.tensor([[7], [4]])
    expected = t5.decoder(tokens, encoder_hidden_states=source, encoder_attention_mask=present)
    decoder = T5Decoder(t5.decoder)
    memory = decoder.memory(source)
    states, _ = decoder(t5.shared(tokens), [m[:, :, :0] for m in memory], memory, present)
    torch.testing.assert_close(states, expected.last_hidden_state, atol=1e-4, rtol=1e-4)


def test_sampling_steps_follow_the_distribution_that_training_fits(model, monkeypatch):
    generator, (tokens, parts), z_r = model.generator, a_prompt(), torch.randn(1, 4)
    reply = [7, int(tokens[0, -1]), 1]
    monkeypatch.setattr(generator, "posterior", lambda *_: (z_r, torch.full((1, 4), 1e-9)))
    _, trained_nll = generator.elbo_terms(tokens, parts, torch.tensor([[*reply, NO_TARGET]]))

    past, nll = None, 0
    for previous, target in zip([prompt.START_TOKEN, *reply], reply, strict=False):
        probabilities, past = step(model, previous, z_r, tokens, parts, past)
        assert probabilities.sum().item() == pytest.approx(1, abs=1e-4)
        nll -= probabilities[target].log()
    torch.testing.assert_close(nll, trained_nll[0], atol=1e-3, rtol=1e-4)


def test_an_open_gate_copies_from_the_span_alone(model):
    torch.nn.init.constant_(model.generator.copy_gate.bias, 100)
    tokens, parts = a_prompt()
    probabilities, _ = step(model, 5, torch.randn(1, 4), tokens, parts)
    span = tokens[parts == prompt.SPAN].unique()
    assert probabilities[span].sum().item() == pytest.approx(1, abs=1e-4)


def test_one_gold_candidate_makes_the_kl_term_its_negative_log_prior(model):
    gold, spans = torch.tensor([[0, 0, 0, 1]]).bool(), torch.tensor([[[0, 0], [7, 8]]])
    kl, span_nll, log_prior = model.selector.elbo_terms(selector_input(2), gold, spans)
    torch.testing.assert_close(kl, -log_prior[:, 3])
    assert 0 < span_nll.item() < 20


def test_the_elbo_reaches_every_trained_weight(model):
    gold, spans = torch.tensor([[0, 0, 1, 1]]).bool(), torch.tensor([[[4, 5], [7, 8]]])
    knowledge = model.selector.elbo_terms(selector_input(2), gold, spans)[:2]
    tokens, parts = a_prompt()
    response = model.generator.elbo_terms(tokens, parts, tokens[:, -3:])
    torch.cat([*knowledge, *response]).sum().backward()
    weights = trained_weights(model.selector) | trained_weights(model.generator)
    assert [name for name, weight in weights.items() if weight.grad is None] == []
