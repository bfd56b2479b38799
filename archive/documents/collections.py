"""Creates, finds and renames collections, types and batches by their normalized names."""

from collections.abc import Iterable

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from archive.jobs import outbox
from archive.models import Batch, Collection, DocumentType, Job, Prediction
from archive.models.locks import lock_collection
from archive.names import clean_name, normalize_name


def get_or_create_collection(*, name: str) -> tuple[Collection, bool]:
    """Return the collection that is now called `name`, and whether this call created it."""
    name = clean_name(name)
    return Collection.objects.get_or_create(
        normalized_name=normalize_name(name), defaults={"name": name}
    )


@transaction.atomic
def create_collection(*, name: str, type_names: Iterable[str] = ()) -> Collection:
    """Create a collection with its types, or refuse if `name` is taken."""
    collection, is_new = get_or_create_collection(name=name)
    if not is_new:
        raise _build_duplicate_error(collection)
    add_types(collection=collection, names=type_names)
    return collection


def ensure_collection(*, name: str) -> Collection:
    """Return the collection with the current or former name `name`, creating it if necessary."""
    return _resolve_name(Collection.objects.all(), name) or get_or_create_collection(name=name)[0]


@transaction.atomic
def rename_collection(*, collection: Collection, name: str) -> None:
    """Rename `collection`, and keep its former name as an alias."""
    _restart_exports(collection)
    lock_collection(collection)
    if collection.deleted_at:
        raise InvalidRequestError(_("The collection has been deleted."))
    _rename_row(collection, name, Collection.objects.all())


def find_collection(*, name: str) -> Collection:
    """Return the collection with the current or former name `name`.

    If there is none, raise `InvalidRequestError` with the names that exist.
    """
    collection = _resolve_name(Collection.objects.all(), name)
    if not collection:
        names = ", ".join(f"“{existing}”" for existing in Collection.objects.all()) or "none yet"
        raise InvalidRequestError(
            _("There is no collection “{name}”. Collections: {names}.").format(
                name=name, names=names
            )
        )
    return collection


def ensure_type(*, collection: Collection, name: str) -> DocumentType:
    """Return the type called `name` or its merge target, creating the type if necessary."""
    name = clean_name(name)
    doc_type, _is_new = collection.types.get_or_create(
        normalized_name=normalize_name(name), defaults={"name": name}
    )
    return doc_type.current


@transaction.atomic
def add_types(*, collection: Collection, names: Iterable[str]) -> list[DocumentType]:
    """Return a type for each non-blank name, creating missing ones and restoring retired ones."""
    types = [ensure_type(collection=collection, name=name) for name in names if name.strip()]
    type_ids = [doc_type.pk for doc_type in types]
    if collection.types.filter(pk__in=type_ids, retired=True).update(retired=False):
        Prediction.objects.filter(document__collection=collection).update(stale=True)
    outbox.enqueue_prediction(collection=collection)
    return types


def ensure_batch(*, collection: Collection, name: str, split: str | None = None) -> Batch:
    """Return the batch with the current or former name `name`, creating it if necessary."""
    existing = _resolve_name(collection.batches.all(), name)
    current_name = existing.name if existing else name
    return get_or_create_batch(collection=collection, name=current_name, split=split)[0]


def get_or_create_batch(
    *, collection: Collection, name: str, split: str | None = None
) -> tuple[Batch, bool]:
    """Return the batch that is now called `name`, and whether this call created it.

    Refuse a `split` that differs from that of the existing batch.
    """
    name = clean_name(name)
    batch, is_new = collection.batches.get_or_create(
        normalized_name=normalize_name(name),
        defaults={"name": name, "split": split or Batch.Split.FILES},
    )
    if split and batch.split != split:
        raise InvalidRequestError(
            _(
                "The batch “{batch}” exists already, with “{split}”. Choose the same, or "
                "another batch name."
            ).format(batch=batch, split=batch.get_split_display())
        )
    return batch, is_new


@transaction.atomic
def rename_batch(*, batch: Batch, name: str) -> None:
    """Rename `batch` and its scans' entries in the trash, and keep its former name as an alias."""
    _restart_exports(batch.collection)
    batch.refresh_from_db(from_queryset=Batch.objects.select_for_update(no_key=True))
    if batch.deleted_at:
        raise InvalidRequestError(_("The batch has been deleted."))
    _rename_row(batch, name, batch.collection.batches.all())
    Batch.objects.filter(source_batch=batch).update(name=batch.name)


def _resolve_name[Row: (Collection, Batch)](rows: QuerySet[Row], name: str) -> Row | None:
    """Return the row that is called `name` or, failing that, the last one that was."""
    normalized_name = normalize_name(name)
    renamed_rows = rows.filter(aliases__normalized_name=normalized_name).order_by("-aliases__pk")
    return rows.filter(normalized_name=normalized_name).first() or renamed_rows.first()


def _rename_row[Row: (Collection, Batch)](row: Row, name: str, siblings: QuerySet[Row]) -> None:
    """Rename `row` and store its former name as an alias, or refuse if a sibling has `name`."""
    name = clean_name(name)
    normalized_name = normalize_name(name)
    try:
        with transaction.atomic():
            siblings.filter(pk=row.pk).update(name=name, normalized_name=normalized_name)
    except IntegrityError as error:
        raise _build_duplicate_error(siblings.get(normalized_name=normalized_name)) from error
    if normalized_name != row.normalized_name:
        row.aliases.create(normalized_name=row.normalized_name)
    row.refresh_from_db(fields=["name", "normalized_name"])


def _restart_exports(collection: Collection) -> None:
    """Requeue running exports, which would otherwise mix the old and the new name."""
    outbox.restart_jobs(collection.jobs.filter(kind=Job.Kind.EXPORT))


def _build_duplicate_error(existing: Collection | Batch) -> InvalidRequestError:
    if isinstance(existing, Batch):
        message = _(
            "There is a batch “{name}” already, so nothing was changed. Choose another name."
        )
    else:
        message = _(
            "There is a collection “{name}” already, so nothing was changed. Choose another name."
        )
    return InvalidRequestError(message.format(name=existing.name))
