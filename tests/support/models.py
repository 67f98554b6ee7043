"""The models that all tests share, downloaded and built once on a machine."""

from huggingface_hub import hf_hub_download

from lookalike.methods.neural import ModelStore
from lookalike.settings import Settings

STORE = ModelStore(Settings().model_cache, Settings().model_dir)


def built(model):
    return STORE.built(model, lambda *_: None)


def weights_of(model):
    return hf_hub_download(model.repository, "model.safetensors", revision=model.revision)
