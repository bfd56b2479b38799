"""Encoder ids."""

import subprocess
import sys

import pytest

from classifier.encoders import registry
from classifier.encoders.registry import SIGLIP2_ENCODER_ID, EncoderMismatchError, require_encoder
from classifier.encoders.weights import SIGLIP2_WEIGHTS


def test_siglip2_id_names_the_pinned_weights():
    assert f"{SIGLIP2_WEIGHTS.repository}@{SIGLIP2_WEIGHTS.revision[:8]}" == SIGLIP2_ENCODER_ID


@pytest.mark.parametrize("stored_id", [None, "", "google/siglip2-base-patch16-224@75de2d55"])
def test_require_encoder_accepts_released_ids_only_with_siglip2(monkeypatch, stored_id):
    require_encoder(stored_id)
    monkeypatch.setattr(registry, "DEFAULT_ENCODER_ID", "other/encoder@1")
    with pytest.raises(EncoderMismatchError, match=r"siglip2.*other/encoder@1"):
        require_encoder(stored_id)


def test_require_encoder_rejects_another_id():
    with pytest.raises(EncoderMismatchError, match=r"other/encoder@1.*siglip2"):
        require_encoder("other/encoder@1")


def test_registry_and_its_callers_do_not_import_torch():
    script = (
        "import sys, classifier.encoders.label_embedding, classifier.reading.reader;"
        "import classifier.encoders.device_probe, classifier.encoders.preprocessing;"
        "print('classifier.encoders.registry' in sys.modules, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True False\n"
