"""What only a GPU can show. Most other tests leave the device on `auto`, so they use one too where there is one."""

import numpy as np
import pytest
import torch
from samples import shop

import branchwise

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("multi_path", [False, True], ids=["single-path", "multi-path"])
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("name", ["prototypes", "bhcn", "hidilated"])
def test_a_model_from_a_gpu_gives_the_same_answers_on_a_cpu(name, precision, multi_path, tiny, tmp_path):
    settings = tiny[name] | {"precision": precision}
    model = branchwise.train(*shop(400, multi_path=multi_path), model=name, settings=settings, device="cuda")
    [scorer] = model._bundle.members.values()
    assert all(weights.is_cuda for weights in scorer.network.parameters())
    texts, labels = shop(100, multi_path=multi_path, seed=1)
    assert model.evaluate(texts, labels)["micro_f1"] > 0.9
    model.save(tmp_path / "model")
    for device in ("cpu", "cuda"):
        loaded = branchwise.load(tmp_path / "model", device=device)
        np.testing.assert_allclose(loaded.predict_proba(texts), model.predict_proba(texts), atol=1e-3)


def test_a_full_gpu_names_the_setting_to_lower():
    from branchwise.encoders.devices import explain_out_of_memory

    too_much = 2 * torch.cuda.get_device_properties(0).total_memory
    with (
        pytest.raises(branchwise.InputError, match='"micro_batch_size": 16'),
        explain_out_of_memory("micro_batch_size", 32),
    ):
        torch.empty(too_much, dtype=torch.uint8, device="cuda")
