"""The `EXPLAIN` job: computes a page's saliency map and word importances for one type."""

import io

import numpy as np
from PIL import Image

from archive.classification.tasks import predict
from archive.documents.loader import load_pages
from archive.jobs import outbox
from archive.models import Explanation, Job
from archive.models.base import require_not_none
from classifier.documents import FloatArray
from classifier.reading.words import parse_word_rows
lazy from classifier.analysis.explanation import explain_prediction

OVERLAY_COLOR = (255, 110, 0)
MAX_OVERLAY_ALPHA = 150


def compute_explanation(job: Job) -> None:
    """Store the saliency overlay and the weighted word boxes on the job's explanation."""
    explanation = require_not_none(job.explanation)
    [page] = load_pages([explanation.page_id]).values()
    model = predict.load_model(explanation.version.file.name)
    attribution = explain_prediction(model, page, str(explanation.doc_type.uuid))
    weighted_words = [
        {**word._asdict(), "weight": attribution.words[word.text]}
        for word in parse_word_rows(explanation.page.content.words)
        if word.text in attribution.words
    ]
    overlay = b"" if attribution.saliency is None else _render_overlay(attribution.saliency)
    with outbox.complete_job(job):
        Explanation.objects.filter(pk=explanation.pk).update(
            done=True, overlay=overlay, words=weighted_words
        )


def handle_failure(job: Job, error_message: str) -> None:
    """Mark the explanation as done, with `error_message` in place of a result."""
    with outbox.complete_job(job):
        Explanation.objects.filter(pk=require_not_none(job.explanation_id)).update(
            done=True, error_message=error_message
        )


def _render_overlay(saliency: FloatArray) -> bytes:
    """Return a single-colour PNG whose alpha follows `saliency` (height, width), from 0 to 1."""
    height, width = saliency.shape
    image = Image.new("RGBA", (width, height), OVERLAY_COLOR)
    image.putalpha(Image.fromarray((saliency * MAX_OVERLAY_ALPHA).astype(np.uint8)))
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()
