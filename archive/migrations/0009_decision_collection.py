from typing import Any

from django.db import migrations, models
from django.db.models import OuterRef, Subquery

HELP = "Its document's, so that a list need not go through the documents."


def _field(*, null: bool) -> Any:
    return models.ForeignKey(
        "archive.collection", models.CASCADE, related_name="decisions", null=null, help_text=HELP
    )


def fill(apps: Any, editor: Any) -> None:
    documents, decisions = (
        apps.get_model("archive", name)._base_manager.using(editor.connection.alias)
        for name in ("Document", "Decision")
    )
    own = documents.filter(pk=OuterRef("document")).values("collection")
    decisions.update(collection=Subquery(own))
    # PostgreSQL alters no table whose checks are still to come.
    editor.connection.check_constraints([decisions.model._meta.db_table])


class Migration(migrations.Migration):
    dependencies = [("archive", "0008_costly_terms")]
    operations = [
        migrations.AddField("decision", "collection", _field(null=True)),
        migrations.RunPython(fill, migrations.RunPython.noop),
        migrations.AlterField("decision", "collection", _field(null=False)),
    ]
