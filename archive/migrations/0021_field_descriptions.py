import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0020_error_codes"),
    ]

    operations = [
        migrations.AlterField(
            model_name="batch",
            name="normalized_name",
            field=models.TextField(help_text="See `names.normalize_name`."),
        ),
        migrations.AlterField(
            model_name="batchalias",
            name="normalized_name",
            field=models.TextField(help_text="See `names.normalize_name`."),
        ),
        migrations.AlterField(
            model_name="collection",
            name="normalized_name",
            field=models.TextField(help_text="See `names.normalize_name`."),
        ),
        migrations.AlterField(
            model_name="collectionalias",
            name="normalized_name",
            field=models.TextField(help_text="See `names.normalize_name`."),
        ),
        migrations.AlterField(
            model_name="document",
            name="cluster",
            field=models.PositiveIntegerField(help_text="The number of its cluster.", null=True),
        ),
        migrations.AlterField(
            model_name="document",
            name="fingerprint",
            field=models.BinaryField(default=b"", help_text="Of its first non-blank page."),
        ),
        migrations.AlterField(
            model_name="document",
            name="has_embedding",
            field=models.BooleanField(default=False, help_text="Its first page has been embedded."),
        ),
        migrations.AlterField(
            model_name="document",
            name="rejected_type",
            field=models.ForeignKey(
                help_text="A person rejected this type on its contact sheet.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="archive.documenttype",
            ),
        ),
        migrations.AlterField(
            model_name="document",
            name="text_hash",
            field=models.BigIntegerField(
                help_text="See `duplicates.compute_text_hash`.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="documentsummary",
            name="rank",
            field=models.FloatField(
                help_text="The review queue's sort key; random without a prediction."
            ),
        ),
        migrations.AlterField(
            model_name="documenttype",
            name="normalized_name",
            field=models.TextField(help_text="See `names.normalize_name`."),
        ),
        migrations.AlterField(
            model_name="modelversion",
            name="force_activation",
            field=models.BooleanField(
                default=False, help_text="Activate it even if it is clearly worse."
            ),
        ),
        migrations.AlterField(
            model_name="modelversion",
            name="label_errors",
            field=models.JSONField(
                default=list, help_text="Rows of decision id, predicted type and probability."
            ),
        ),
        migrations.AlterField(
            model_name="modelversion",
            name="requires_confirmation",
            field=models.BooleanField(
                default=False, help_text="Ask before a long training starts."
            ),
        ),
        migrations.AlterField(
            model_name="modelversion",
            name="training_snapshot",
            field=models.JSONField(
                default=dict, help_text="See `versions.take_training_snapshot`."
            ),
        ),
        migrations.AlterField(
            model_name="modelversion",
            name="validation_predictions",
            field=models.JSONField(
                default=dict,
                help_text="A document's id to the index in `types` of its out-of-fold prediction.",
            ),
        ),
        migrations.AlterField(
            model_name="page",
            name="rotation",
            field=models.PositiveSmallIntegerField(
                help_text="Degrees clockwise, set by a person.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="prediction",
            name="rank",
            field=models.FloatField(default=0, help_text="The sort key of the review queue."),
        ),
        migrations.AlterField(
            model_name="searchentry",
            name="sketch",
            field=models.BinaryField(help_text="See `similarity.compute_sketch`."),
        ),
        migrations.AlterField(
            model_name="searchentry",
            name="terms",
            field=models.TextField(help_text="See `fulltext.build_search_terms`."),
        ),
        migrations.AlterField(
            model_name="worker",
            name="first",
            field=models.BooleanField(
                default=False, help_text="Other workers of its queue claim no jobs."
            ),
        ),
    ]
