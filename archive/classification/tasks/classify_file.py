"""The `CLASSIFY` job: classifies the file of a `ClassificationRequest`."""

from archive.classification.tasks import predict, predictions
from archive.jobs import outbox
from archive.models import ClassificationRequest, Job
from archive.models.base import require_not_none
from classifier.documents import InputKind
from classifier.reading.ocr.base import OcrConfig
from classifier.reading.reader import read_file

# Further pages add little evidence about the type, and the client is blocked meanwhile.
MAX_PAGES = 20


def process_request(job: Job) -> None:
    """Classify the request's file with the active version, and store the API's response body."""
    request = require_not_none(job.classification_request)
    collection = job.collection
    version = require_not_none(collection.active_version)
    model = predict.load_model(version.file.name)
    ocr_config = OcrConfig(collection.ocr, collection.languages)
    # OCR also rotates the pages upright, as they were in training.
    required_inputs = model.required_inputs | InputKind.TEXT
    with request.file.open() as file:
        document = read_file(file.file, required_inputs, ocr_config, MAX_PAGES)
    [result] = model.predict([document])
    current_types = collection.get_current_types()
    scores = predictions.sum_scores_by_current_type(result.scores, current_types)
    scores_by_name = {
        current_types[type_uuid].name: round(score, predictions.SCORE_DECIMALS)
        for type_uuid, score in scores.most_common()
    }
    type_name, confidence = next(iter(scores_by_name.items()), (None, None))
    response_body = {
        "type": type_name,
        "confidence": confidence,
        "unfamiliar": result.is_outlier,
        "scores": scores_by_name,
        "text": document.text,
        "recipe": version.recipe,
        "model_version": version.number,
    }
    with outbox.complete_job(job):
        ClassificationRequest.objects.filter(pk=request.pk).update(result=response_body)


def handle_failure(job: Job, error_message: str) -> None:
    """Store `error_message` on the request, for the web process to return."""
    request_id = require_not_none(job.classification_request_id)
    with outbox.complete_job(job):
        ClassificationRequest.objects.filter(pk=request_id).update(error_message=error_message)
