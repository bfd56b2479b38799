"""Builds small audits without training on hundreds of documents."""

from archive.models import Prediction
from archive.review import audits, decisions


def start_audit(collection, add_document, population):
    """Auto-accept `population` new letters in the trained `collection`, and start their audit."""
    collection.tolerance = 20
    collection.save(update_fields=["tolerance"])
    letter = collection.types.get(normalized_name="letter")
    for index in range(population):
        document = add_document(f"accepted/{index}.png")
        Prediction.objects.create(
            document=document,
            version=collection.active_version,
            doc_type=letter,
            confidence=0.99,
            margin=0.9,
            scores={str(letter.uuid): 0.99},
            accepted=True,
        )
    return audits.start_audit(batch=collection.batches.get())


def confirm_type(document, type_name, user, **options):
    """Confirm `document` as the existing type with the normalized name `type_name`."""
    doc_type = document.collection.types.get(normalized_name=type_name)
    return decisions.confirm_type(document=document, doc_type=doc_type, by=user, **options)


def answer_sample(audit, user, error_count=0):
    """Answer the rest of the sample, and return the `error_count` documents given another type."""
    documents = list(audits.get_unanswered_documents(audit))
    for index, document in enumerate(documents):
        confirm_type(document, "invoice" if index < error_count else "letter", user)
    return documents[:error_count]
