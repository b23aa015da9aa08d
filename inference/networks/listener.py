"""Features to the phone HMM's emissions."""

import torch
from torch import Tensor, nn

from ..phones.phone_model import PhoneModel
from ..phones.states import STATE_COUNT
from . import wav2vec2
from .blocks import ConvolutionBlock, Past


class Listener(nn.Module):
    """It carries the HMM's transitions too, as Baum-Welch trains the two together."""

    transitions: Tensor
    prior: Tensor

    def __init__(self, width: int, hidden: int, reaches: list[int]) -> None:
        super().__init__()
        self.embed = nn.Linear(wav2vec2.WIDTH, width)
        self.blocks = nn.Sequential(*(ConvolutionBlock(width, hidden, reach) for reach in reaches))
        self.norm = nn.LayerNorm(width)
        self.states = nn.Linear(width, STATE_COUNT)
        self.register_buffer("transitions", torch.zeros(STATE_COUNT, STATE_COUNT))
        self.register_buffer("prior", torch.zeros(STATE_COUNT))

    def forward(self, features: Tensor, past: Past | None = None) -> tuple[Tensor, Tensor]:
        """(batch, frames, 768) to its own (batch, frames, width), and each state's logit."""
        frames = self.embed(features)
        for block in self.blocks:
            frames = block(frames, past)
        heard = self.norm(frames)
        return heard, self.states(heard)

    def phone_model(self) -> PhoneModel:
        return PhoneModel(
            self.transitions.cpu().double().numpy(), self.prior.cpu().double().numpy()
        )
