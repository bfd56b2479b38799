"""Endpoints that record and undo decisions, one at a time or in bulk."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from archive.api.base import CollectionScopedViewSet, UuidSerializer, named_action
from archive.api.selection import (
    MAX_SELECTED_DOCUMENTS,
    DocumentSelectionSerializer,
    get_selected_documents,
)
from archive.errors import InvalidRequestError
from archive.models import Decision
from archive.models.accounts import Role
from archive.models.documents import get_unanswered_audit_items
from archive.review import bulk_decisions, decisions
from archive.review.label_import.importer import undo_import


class DecisionSerializer(UuidSerializer[Decision]):
    document = serializers.UUIDField(source="document.uuid")
    type = serializers.UUIDField(source="doc_type.uuid", allow_null=True)
    by = serializers.CharField(source="by.username", read_only=True, allow_null=True)

    class Meta:
        model = Decision
        fields = ("id", "document", "type", "by", "route", "action", "created")


@extend_schema_serializer(component_name="Choice")
class TypeChoiceSerializer(serializers.Serializer[None]):
    document = serializers.UUIDField()
    type = serializers.UUIDField()


@extend_schema_serializer(component_name="NewDecision")
class DecisionCreationSerializer(TypeChoiceSerializer):
    id = serializers.UUIDField(required=False, help_text="With one, it is safe to send twice.")
    seen = serializers.UUIDField(
        required=False,
        allow_null=True,
        help_text="The document's `decision` as you saw it. If it has changed, you get 409.",
    )
    checked = serializers.BooleanField(
        default=False, help_text="This is a second look, so the label is no longer doubted."
    )
    saw_suggestion = serializers.BooleanField(
        default=False, help_text="The person saw the suggestion, so this is no answer to an audit."
    )


@extend_schema_serializer(component_name="Bulk")
class BulkConfirmationSerializer(DocumentSelectionSerializer):
    id = serializers.UUIDField(required=False, help_text="With one, it is safe to send twice.")
    type = serializers.UUIDField(required=False, help_text="By default, each one's suggestion.")


@extend_schema_serializer(component_name="SheetChoices")
class ContactSheetSerializer(serializers.Serializer[None]):
    id = serializers.UUIDField(required=False)
    choices = TypeChoiceSerializer(  # type: ignore[call-arg]
        many=True, max_length=MAX_SELECTED_DOCUMENTS
    )
    strays = TypeChoiceSerializer(many=True, default=list, help_text="Each is not of that type.")


@extend_schema_serializer(component_name="Action")
class BulkActionSerializer(serializers.Serializer[Any]):
    action = serializers.UUIDField()
    confirmed = serializers.IntegerField(read_only=True)
    passed_over = serializers.IntegerField(read_only=True, help_text="Others were first.")


@extend_schema_serializer(component_name="Undone")
class UndoResultSerializer(serializers.Serializer[Any]):
    undone = serializers.IntegerField()


class DecisionViewSet(CollectionScopedViewSet[Decision]):
    """Every decision that a person has made. Undoing one adds another."""

    serializer_class = DecisionSerializer
    write_role = Role.REVIEWER

    def get_queryset(self) -> QuerySet[Decision]:
        queryset = self.collection.decisions.select_related("document", "doc_type", "by")
        if self.action == "list":
            # An earlier decision would reveal the type to the auditor.
            queryset = queryset.exclude(
                document__in=get_unanswered_audit_items().values("document")
            )
        if self.collection.hides_restricted:
            # A superseded document's pages may have been restricted since.
            return queryset.filter(
                document__restricted=False, document__superseded_page_ids__isnull=True
            )
        return queryset

    @extend_schema(request=DecisionCreationSerializer)
    def create(self, request: Request, **kwargs: Any) -> Response:
        """Confirm a document's type."""
        body = self.validate_body(DecisionCreationSerializer)
        document = self.collection.documents.filter(uuid=body["document"]).first()
        if not document:
            raise InvalidRequestError(
                _("This collection has no such document. It was split, joined or deleted.")
            )
        decision = decisions.confirm_type(
            document=document,
            doc_type=bulk_decisions.get_type_by_uuid(collection=self.collection, uuid=body["type"]),
            by=self.user,
            route=Decision.Route.CHECK if body["checked"] else Decision.Route.QUEUE,
            uuid=body.get("id"),
            seen=[body["seen"]] if "seen" in body else [],
            saw_suggestion=body["saw_suggestion"],
        )
        return self.build_created_response(decision)

    @extend_schema(request=None, description="Put the document back as it was before.")
    @named_action("undo", detail=True, methods=["post"])
    def undo_decision(self, request: Request, **kwargs: Any) -> Response:
        """Restore the document's previous decision, and return the record of the undo."""
        return self.build_created_response(
            decisions.undo_decision(decision=self.get_object(), by=self.user)
        )

    @extend_schema(
        request=BulkConfirmationSerializer,
        responses=BulkActionSerializer,
        description="Confirm many documents as one type, replacing what they have, "
        "or each as suggested.\n\n"
        "A first suggestion, for a document that has not been read, is passed over.",
    )
    @named_action("bulk", detail=False, methods=["post"])
    def confirm_selection(self, request: Request, **kwargs: Any) -> Response:
        """Confirm the selected documents as `type` or, without one, each as predicted."""
        body = self.validate_body(BulkConfirmationSerializer)
        documents = get_selected_documents(self.collection, body)
        if "type" in body:
            result = bulk_decisions.confirm_as_type(
                collection=self.collection,
                documents=documents,
                doc_type=bulk_decisions.get_type_by_uuid(
                    collection=self.collection, uuid=body["type"]
                ),
                by=self.user,
                action=body.get("id"),
            )
        else:
            result = bulk_decisions.confirm_as_predicted(
                collection=self.collection, documents=documents, by=self.user, action=body.get("id")
            )
        return Response(result._asdict())

    @extend_schema(
        request=ContactSheetSerializer,
        responses=BulkActionSerializer,
        description="Give each of many unconfirmed documents its own type, as one action.",
    )
    @named_action("sheet", detail=False, methods=["post"])
    def submit_contact_sheet(self, request: Request, **kwargs: Any) -> Response:
        """Record a contact sheet's confirmations and rejections as one action."""
        body = self.validate_body(ContactSheetSerializer)
        result = bulk_decisions.submit_contact_sheet(
            collection=self.collection,
            confirmations={row["document"]: row["type"] for row in body["choices"]},
            rejections={row["document"]: row["type"] for row in body["strays"]},
            by=self.user,
            action=body.get("id"),
        )
        return Response(result._asdict())

    @extend_schema(request=BulkActionSerializer, responses=UndoResultSerializer)
    @named_action("undo-all", detail=False, methods=["post"])
    def undo_bulk_action(self, request: Request, **kwargs: Any) -> Response:
        """Undo a whole action, except where a document has been decided again since."""
        action_id = self.validate_body(BulkActionSerializer)["action"]
        undone_count = undo_import(collection=self.collection, by=self.user, action=action_id)
        return Response({"undone": undone_count})
