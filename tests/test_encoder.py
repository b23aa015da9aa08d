import numpy as np
import pytest
import torch

from lipwright.errors import LipwrightError
from lipwright.inference.audio import read_audio
from lipwright.inference.backends.devices import choose_device
from lipwright.inference.networks import wav2vec2, weights
from lipwright.inference.networks.encoder import Encoder, FrontEnd
from lipwright.inference.networks.listener import Listener
from lipwright.inference.rates import FRAME_SAMPLES


@pytest.fixture(scope="module")
def encoder():
    return Encoder(
        weights.load(weights.FOLDER / "front_end.safetensors", FrontEnd)[0]
    ).requires_grad_(False)


@pytest.fixture(scope="module")
def stock():
    return wav2vec2.stock_model().requires_grad_(False)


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


def test_our_layers_compute_what_transformers_do(encoder, stock):
    frames = expected = (
        torch.randn(2, 40, wav2vec2.WIDTH, generator=torch.Generator().manual_seed(0)) / 4
    )
    outputs = [expected := layer(expected) for layer in stock.encoder.layers[: wav2vec2.LAYERS]]
    mixed = torch.stack(outputs[wav2vec2.FIRST_MIXED_LAYER - 1 :]).mean(dim=0)
    assert torch.allclose(encoder.transform(frames), mixed, atol=1e-4)


def test_the_lean_front_end_gives_the_stock_features_with_no_shift(encoder, sound, stock_states):
    ours, theirs = (each[0] - each[0].mean(dim=0) for each in (encoder(sound), stock_states[1]))
    likeness = [torch.cosine_similarity(ours.roll(shift, 0), theirs).mean() for shift in (-1, 0, 1)]
    assert np.argmax(likeness) == 1
    assert likeness[1] > 0.65


def test_the_folder_in_the_environment_serves_outside_the_worker_too(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPWRIGHT_ENCODER", str(tmp_path / "typo"))
    for load in (wav2vec2.layer_weights, wav2vec2.stock_model):
        with pytest.raises(LipwrightError, match="typo does not hold the speech model"):
            load()


def test_a_folder_serves_in_place_of_the_download_and_a_damaged_copy_is_remade(
    stock, encoder, tmp_path, monkeypatch
):
    stock.save_pretrained(tmp_path / "模型")
    monkeypatch.setenv("LIPWRIGHT_CACHE", str(tmp_path))
    (tmp_path / f"wav2vec2-{wav2vec2.DIGEST}.safetensors").write_bytes(b"cut off")
    for _ in ("made", "read back"):
        assert wav2vec2.digest(wav2vec2.layer_weights(tmp_path / "模型")) == wav2vec2.digest(
            encoder.layers.state_dict()
        )


def test_a_folder_with_another_model_or_none_is_refused(stock, tmp_path, monkeypatch):
    monkeypatch.setenv("LIPWRIGHT_CACHE", str(tmp_path))
    config = type(stock.config)(
        num_hidden_layers=1, hidden_size=48, intermediate_size=8, conv_dim=[8] * 7
    )
    type(stock)(config).save_pretrained(tmp_path / "other")
    for folder in ("other", "absent"):
        with pytest.raises(LipwrightError, match=f"{folder} does not hold the speech model"):
            wav2vec2.layer_weights(tmp_path / folder)


def test_every_weights_file_bears_the_id_of_the_encoder_beside_it(encoder):
    ours = weights.encoder_id(encoder.front_end)
    assert weights.load(weights.FOLDER / "front_end.safetensors", FrontEnd)[1] == ours
    assert weights.load(weights.FOLDER / "listener.safetensors", Listener)[1] == ours
    with pytest.raises(LipwrightError, match="trained on encoder"):
        weights.load(weights.FOLDER / "listener.safetensors", Listener, "another")
    assert sum(path.stat().st_size for path in weights.FOLDER.iterdir()) < 40e6


def test_a_device_that_is_not_there_is_refused():
    absent = "mps" if torch.cuda.is_available() else "cuda"
    with pytest.raises(LipwrightError, match=f"no {absent} device"):
        choose_device(absent)
