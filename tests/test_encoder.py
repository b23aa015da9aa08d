"""The shipped encoder against the stock model, and the pruning that made it."""

import numpy as np
import pytest
import sounds
import torch

from lipwright.errors import LipwrightError
from lipwright.inference.audio import read_audio
from lipwright.inference.backends.devices import choose_device
from lipwright.inference.networks import wav2vec2, weights
from lipwright.inference.networks.blocks import AttentionBlock
from lipwright.inference.networks.encoder import Encoder, spectra
from lipwright.inference.rates import FRAME_SAMPLES
from lipwright.inference.stored import read_weights
from lipwright.training.refinement.pruning import prune
from lipwright.training.stock import stock_model, whole_encoder


@pytest.fixture(scope="module")
def encoder():
    return weights.load(weights.FOLDER / "encoder.safetensors", Encoder)[0].requires_grad_(False)


@pytest.fixture(scope="module")
def stock():
    return stock_model().requires_grad_(False)


@pytest.fixture(scope="module")
def sound(line):
    samples = torch.from_numpy(read_audio(line))[: 280 * FRAME_SAMPLES]
    return samples[None] / samples.std()


@pytest.fixture(scope="module")
def stock_states(stock, sound):
    """What enters transformers' first layer, and the mean of the layers that we use."""
    states = stock(
        torch.nn.functional.pad(sound, (200, 200)), output_hidden_states=True
    ).hidden_states
    mixed = torch.stack(states[wav2vec2.FIRST_MIXED_LAYER : wav2vec2.LAYERS + 1]).mean(dim=0)
    return states[0][:, :-1], mixed[:, :-1]


def test_the_whole_layers_compute_what_transformers_do(encoder, stock):
    frames = expected = (
        torch.randn(2, 40, wav2vec2.WIDTH, generator=torch.Generator().manual_seed(0)) / 4
    )
    outputs = [expected := layer(expected) for layer in stock.encoder.layers[: wav2vec2.LAYERS]]
    mixed = torch.stack(outputs[wav2vec2.FIRST_MIXED_LAYER - 1 :]).mean(dim=0)
    whole = whole_encoder(encoder.size["front_end"])
    assert torch.allclose(whole.transform(frames), mixed, atol=1e-4)


def test_the_encoder_gives_the_stock_features_with_no_shift(encoder, sound, stock_states):
    ours, theirs = (each[0] - each[0].mean(dim=0) for each in (encoder(sound), stock_states[1]))
    likeness = [torch.cosine_similarity(ours.roll(shift, 0), theirs).mean() for shift in (-1, 0, 1)]
    assert np.argmax(likeness) == 1
    assert likeness[1] > 0.65


def test_only_a_voice_that_was_raised_is_scaled_down(encoder, sound):
    mel = spectra(sound, encoder.front_end.bands)[0]
    assert torch.allclose(encoder.scaler(mel), mel, atol=1e-3)
    raised = torch.tensor(sounds.raised(sound[0].numpy(), 8))[None]
    assert 5 < encoder.scaler.semitones(spectra(raised, encoder.front_end.bands)[0]) < 11


def test_pruning_takes_the_heads_and_units_that_do_nothing():
    torch.manual_seed(0)
    whole = AttentionBlock(wav2vec2.WIDTH, 40, 4, 16).requires_grad_(False)
    whole.merge.weight[:, 16:48] = whole.contract.weight[:, ::2] = 0
    seen, unseen = torch.randn(2, 20, 60, wav2vec2.WIDTH)
    size = {"hidden": 20, "heads": 2, "head_width": 16}
    (cut,) = prune(torch.nn.ModuleList([whole]), [seen], [size])
    assert torch.allclose(cut(unseen), whole(unseen), atol=0.01)


def test_a_folder_with_another_model_or_none_is_refused(stock, tmp_path, monkeypatch):
    config = type(stock.config)(
        num_hidden_layers=1, hidden_size=48, intermediate_size=8, conv_dim=[8] * 7
    )
    type(stock)(config).save_pretrained(tmp_path / "other")
    for folder in ("other", "absent"):
        monkeypatch.setenv("LIPWRIGHT_ENCODER", str(tmp_path / folder))
        with pytest.raises(LipwrightError, match=f"{folder} does not hold the speech model"):
            stock_model()


def test_every_weights_file_bears_the_id_of_the_encoder_beside_it():
    assert len({read_weights(x).encoder_id for x in weights.FOLDER.glob("*.safetensors")}) == 1
    with pytest.raises(LipwrightError, match="trained on encoder"):
        read_weights(weights.FOLDER / "listener.safetensors", "another")
    assert sum(path.stat().st_size for path in weights.FOLDER.rglob("*")) < 50e6


def test_a_device_that_is_not_there_is_refused():
    absent = "mps" if torch.cuda.is_available() else "cuda"
    with pytest.raises(LipwrightError, match=f"no {absent} device"):
        choose_device(absent)
