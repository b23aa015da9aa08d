"""Features to a score for each emotion that can be heard."""

from torch import Tensor, nn

from ..engines.emotion import HEARD
from . import wav2vec2


class EmotionClassifier(nn.Module):
    """Linear, so the mean of a phrase's scores is the score of its mean features."""

    def __init__(self) -> None:
        super().__init__()
        self.scores = nn.Linear(wav2vec2.WIDTH, len(HEARD))

    def forward(self, features: Tensor) -> Tensor:
        """(..., frames, 768) to (..., frames, len(HEARD))."""
        return self.scores(features)
