"""Stores each audit's answers and errors, which are reconstructed from the decision log."""

from collections.abc import Iterator
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

# In place of a type's id, for a document that was split or joined.
REPLACED = -1


def restore_audit_results(apps: Any, editor: Any) -> None:
    """Fill in `answer` and `is_error`. The counts and the bound of a finished audit stay."""
    audits, audit_items, all_decisions, types = (
        apps.get_model("archive", name)._base_manager.using(editor.connection.alias)
        for name in ("Audit", "AuditItem", "Decision", "DocumentType")
    )
    merges = dict(types.exclude(merged_into=None).values_list("pk", "merged_into"))
    for audit in audits.all():
        sample = audit_items.filter(audit=audit, place__lt=audit.sample_size)
        items = list(sample.select_related("document"))
        log = all_decisions.filter(document__in=sample.values("document"))
        decisions = list(log.filter(created__gte=audit.created).order_by("pk"))
        undone_ids = {each.replaces_id for each in decisions if each.route == "undo"}
        answers = {
            each.document_id: each
            for each in decisions
            if each.route == "audit" and each.pk not in undone_ids
        }
        error_ids = None if audit.wrong is None else _find_errors(audit, items, decisions, merges)
        for item in items:
            item.answer = answers.get(item.document_id)
            # An item without an answer stays open, in case the sample is enlarged.
            if error_ids is not None and (item.answer or item.pk in error_ids):
                item.is_error = item.pk in error_ids
        audit_items.bulk_update(items, ["answer", "is_error"], batch_size=100)


def _find_errors(
    audit: Any, items: list[Any], decisions: list[Any], merges: dict[int, int]
) -> set[int] | None:
    """Return the ids of the erroneous items at the earliest time that gives `audit.wrong`.

    The time of the result was not stored. Fewer are found if documents were purged since.
    """

    def resolve_merges(type_id: int) -> int:
        return resolve_merges(merges[type_id]) if type_id in merges else type_id

    incomplete = None
    for type_ids in _replay_sample(audit, items, decisions):
        pairs = {item.pk: (item.accepted_type_id, type_ids[item.document_id]) for item in items}
        differing = {pk for pk, (accepted, given) in pairs.items() if accepted != given}
        unmerged = {pk for pk in differing if len(set(map(resolve_merges, pairs[pk]))) > 1}
        for error_ids in (differing, unmerged):
            if len(error_ids) == audit.wrong:
                return error_ids
            if incomplete is None and len(error_ids) < audit.wrong:
                incomplete = error_ids
    return incomplete


def _replay_sample(audit: Any, items: list[Any], decisions: list[Any]) -> Iterator[dict[int, int]]:
    """Yield each document's type id, at every time when `audit` could have been finished."""
    events = [(each.created, each.document_id, each.doc_type_id) for each in decisions]
    events += [
        (item.document.replaced or audit.created, item.document_id, REPLACED)
        for item in items
        if item.document.former_pages
    ]
    answer_times = (each.created for each in decisions if each.route == "audit")
    last_answer_time = max(answer_times, default=audit.created)
    type_ids = {}
    for time, document_id, type_id in sorted(events, key=lambda event: event[0]):
        type_ids[document_id] = type_id
        if time >= last_answer_time and len(type_ids) == len(items) and all(type_ids.values()):
            yield type_ids


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0014_aliases_and_password_links"),
    ]

    operations = [
        migrations.AddField(
            model_name="audititem",
            name="answer",
            field=models.ForeignKey(
                help_text="The latest decision made blind in this audit, whether or not it is in force.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="archive.decision",
            ),
        ),
        migrations.AddField(
            model_name="audititem",
            name="is_error",
            field=models.BooleanField(
                help_text="Stored with the audit's result, and never changed afterwards.", null=True
            ),
        ),
        migrations.RunPython(restore_audit_results, migrations.RunPython.noop),
    ]
