import pytest
import torch

from pfm.bench.scoring import compare_scoring
from pfm.data.tensors import from_pixels
from pfm.errors import PfmError
from pfm.metrics.features import Extractor
from pfm.metrics.weights import inception_weights


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def tv_weights(cache, monkeypatch):
    monkeypatch.setenv("PFM_CACHE", str(cache))
    try:
        return inception_weights("inception-tv")
    except PfmError as error:
        pytest.skip(str(error))


@pytest.mark.xdist_group("inception")
def test_the_inception_route_matches_pytorch_fids_command(tv_weights, digits, plain):
    theirs, ours, again = compare_scoring(digits.images[:6], digits.images[-6:], plain)
    assert ours["score"] == again["score"] == pytest.approx(theirs["score"], rel=1e-3)


@pytest.mark.xdist_group("inception")
def test_inception_tv_is_timms_network_on_pytorch_fids_input(tv_weights, digits, plain):
    import timm
    from safetensors.torch import load_file

    network = timm.create_model("inception_v3", aux_logits=True).eval()
    network.load_state_dict(load_file(tv_weights), strict=False)
    images = from_pixels(torch.from_numpy(digits.images[:2])).expand(-1, 3, -1, -1)
    with torch.no_grad():
        network.aux_logits, network.AuxLogits = False, None
        expected = network.forward_features(torch.nn.functional.interpolate(images, 299, mode="bilinear")).mean((2, 3))
    found = Extractor("inception-tv", tv_weights, plain)(digits.images[:2])
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("features", ["inception", "inception-tv"])
def test_other_weights_and_truncated_downloads_are_refused(features, tmp_path):
    (tmp_path / "weights").write_bytes(b"cut short")
    with pytest.raises(PfmError, match="or is cut short: its SHA-256"):
        inception_weights(features, tmp_path / "weights")
