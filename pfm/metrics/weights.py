"""Getting and checking the Inception weights. One set never stands in for another."""

import os
from pathlib import Path

from pfm.errors import PfmError
from pfm.files import atomic, cache_folder, file_digest

# torch hub's convention: the file's name ends in the start of its SHA-256.
CANONICAL_FILE = "pt_inception-2015-12-05-6726825d.pth"
CANONICAL_SHA256 = "6726825d"
TV_REPOSITORY = "timm/inception_v3.tv_in1k"
TV_SHA256 = "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb"


def inception_weights(features: str, file: Path | None = None) -> Path:
    """The weights of `inception` or `inception-tv`: the user's `file`, or else a download."""
    canonical = features == "inception"
    if file is None:
        weights = _download_canonical() if canonical else _download_tv()
    elif not (weights := file.expanduser()).is_file():
        raise PfmError(f"The weights file {file} does not exist.")
    expected, found = CANONICAL_SHA256 if canonical else TV_SHA256, file_digest(weights)
    if not found.startswith(expected):
        remedy = "Name the right file." if file else "Delete it, and it will be downloaded again."
        raise PfmError(
            f"{weights} is not the '{features}' weights, or is cut short: "
            f"its SHA-256 starts with {found[:8]}, not {expected[:8]}. {remedy}"
        )
    return weights


def _download_canonical() -> Path:
    import torch
    from pytorch_fid.inception import FID_WEIGHTS_URL

    ours = cache_folder() / CANONICAL_FILE
    for file in (ours, Path(torch.hub.get_dir(), "checkpoints", CANONICAL_FILE)):
        if file.is_file():
            return file
    try:
        with atomic(ours) as scratch:
            torch.hub.download_url_to_file(FID_WEIGHTS_URL, str(scratch), CANONICAL_SHA256)
    except (OSError, RuntimeError) as error:
        raise PfmError(
            f"The 'inception' weights could not be downloaded ({error}). Fetch {FID_WEIGHTS_URL} on another "
            "machine and name the file with --weights (scoring.weights.inception in params.yaml), "
            "or use the 'inception-tv' features, whose scores are not comparable with published FID."
        ) from None
    return ours


def _download_tv() -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cache = cache_folder() / "huggingface"
    if isinstance(cached := try_to_load_from_cache(TV_REPOSITORY, "model.safetensors", cache), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(TV_REPOSITORY, "model.safetensors", cache_dir=cache))
    except OSError as error:
        raise PfmError(
            f"The 'inception-tv' weights could not be downloaded ({type(error).__name__}). Fetch "
            f"model.safetensors from huggingface.co/{TV_REPOSITORY} on another machine and name the file "
            "with --weights (scoring.weights.inception-tv in params.yaml)."
        ) from None
