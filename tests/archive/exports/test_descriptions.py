"""The type that an export may state."""

from archive.models import Audit, Prediction
from tests.support.validation import validate_atom


def test_accepted_type_is_exported_only_after_audit_is_met(
    trained_collection, batch, export_collection
):
    def export_type_names():
        rows = validate_atom(export_collection("atom", folder="new"))
        return {row["genreAccessPoints"] for row in rows} - {""}

    Prediction.objects.update(accepted=True)
    assert export_type_names() == set()
    audit = Audit.objects.create(
        batch=batch,
        state="met",
        tolerance=5,
        round_number=1,
        population=3,
        sample_size=3,
        error_count=0,
        error_upper_bound=0,
    )
    Prediction.objects.update(audit=audit)
    assert export_type_names() == {"letter", "invoice", "minutes"}
