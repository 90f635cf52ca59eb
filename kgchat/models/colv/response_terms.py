"""The response's terms of the ELBO, and the copy mixture (3.2 and 3.6). Both presets use them.

Shapes: B rows, S source tokens, T reply tokens, Z latent size, V vocabulary.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.distributions import Normal, kl_divergence

NO_TARGET = -1  # pads a batch of replies

Gaussian = Sequence[Tensor]  # a mean and a deviation, each (B, Z)


def draw(gaussian: Gaussian) -> Tensor:
    """The reparameterisation trick."""
    mean, deviation = gaussian
    return mean + deviation * torch.randn_like(deviation)


def eased_kl(posterior: Gaussian, prior: Gaussian, weight: float, free_nats: float) -> Tensor:
    """KL(posterior || prior), (B,).

    `weight` and `free_nats` ease its pull on the posterior, against collapse. Its pull on the
    prior stays whole, because replies are sampled from the prior.
    """
    pull = _kl(posterior, [part.detach() for part in prior])
    kl = _kl([part.detach() for part in posterior], prior)
    return kl + weight * (pull.mean() > free_nats) * (pull - pull.detach())


def copy_mixture(logits: Tensor, alpha: Tensor, gate: Tensor, source: Tensor) -> Tensor:
    """P(y_t) = lambda_1 P_vocab + lambda_2 P_cp, (B, T, V).

    `logits` (B, T, V); the copy weights `alpha` (B, T, S); lambda_2 `gate` (B, T, 1); `source`
    (B or 1, S) holds each source token's place among the V.
    """
    generated = (1 - gate) * logits.softmax(-1)
    return generated.scatter_add(-1, source[:, None].expand_as(alpha), gate * alpha)


def surprisals(
    logits: Tensor, alpha: Tensor, gate: Tensor, source: Tensor, reply: Tensor
) -> Tensor:
    """-log P(y_t), (B, T): that mixture at the reply's tokens alone, which spares the scatter."""
    targets = reply.clamp(min=0)[..., None]
    rows = zip(logits, targets, strict=True)  # one at a time stays in a CPU's cache
    p_vocab = torch.stack([row.float().log_softmax(-1).gather(-1, at) for row, at in rows]).exp()
    p_copy = (alpha * (source[:, None] == targets)).sum(-1, keepdim=True)
    return -(torch.lerp(p_vocab, p_copy, gate).squeeze(-1) + 1e-12).log() * (reply != NO_TARGET)


def _kl(q: Gaussian, p: Gaussian) -> Tensor:
    first, second = (Normal(mean, deviation, validate_args=False) for mean, deviation in (q, p))
    return kl_divergence(first, second).sum(-1)
