import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0011_page_restrictions"),
    ]

    operations = [
        migrations.AddField(
            model_name="export",
            name="has_items",
            field=models.BooleanField(
                default=False, help_text="If false, a finished export may contain any scan."
            ),
        ),
        migrations.AddField(
            model_name="export",
            name="withdrawal_reason",
            field=models.CharField(
                blank=True,
                choices=[("binned", "Binned"), ("restricted", "Restricted")],
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="export",
            name="withdrawal_scan",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="archive.scan",
            ),
        ),
        migrations.AddField(
            model_name="export",
            name="withdrawn_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="export",
            name="state",
            field=models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("withdrawn", "Withdrawn"),
                ],
                default="waiting",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="ExportItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_marked_restricted", models.BooleanField(default=False)),
                (
                    "export",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="archive.export",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="archive.page",
                    ),
                ),
                (
                    "scan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="archive.scan",
                    ),
                ),
            ],
        ),
    ]
