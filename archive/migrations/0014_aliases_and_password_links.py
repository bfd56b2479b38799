import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0013_exported_rows"),
    ]

    operations = [
        migrations.CreateModel(
            name="TypeTombstone",
            fields=[
                (
                    "doc_type",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="tombstone",
                        serialize=False,
                        to="archive.documenttype",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="user",
            name="password_link_nonce",
            field=models.UUIDField(
                editable=False, help_text="Replacing it invalidates every password link.", null=True
            ),
        ),
        migrations.CreateModel(
            name="BatchAlias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(help_text="The name as `names.name_key` compares it.")),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="archive.batch",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="CollectionAlias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(help_text="The name as `names.name_key` compares it.")),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="archive.collection",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
