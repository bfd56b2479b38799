"""Replaces the worker registry and the jobs' queue with the state of their Celery messages."""

from typing import Any

import django.db.models.functions.datetime
from django.db import migrations, models

TRAIN = 10
TRAIN_NETWORK = 11


def convert_jobs(apps: Any, editor: Any) -> None:
    """Release every claim, and give network training the kind that routes it to its queue."""
    jobs = apps.get_model("archive", "Job").objects.using(editor.connection.alias)
    jobs.filter(kind=TRAIN, queue="networks").update(kind=TRAIN_NETWORK)
    jobs.exclude(claimed=None).update(claimed=None)
    if editor.connection.vendor == "postgresql":
        # A table cannot be altered while checks of its deferred constraints are pending.
        editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0021_squashed"),
    ]

    operations = [
        migrations.RunPython(convert_jobs, migrations.RunPython.noop),
        migrations.CreateModel(
            name="QueueReservation",
            fields=[
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("pages", "Pages"),
                            ("priority", "Priority"),
                            ("periodic", "Periodic"),
                            ("inference", "Inference"),
                            ("files", "Files"),
                            ("training", "Training"),
                            ("networks", "Networks"),
                        ],
                        max_length=10,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("heartbeat", models.DateTimeField()),
            ],
        ),
        migrations.RemoveIndex(
            model_name="job",
            name="archive_job_queue_0fecfb_idx",
        ),
        migrations.AddField(
            model_name="job",
            name="heartbeat",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="node_name",
            field=models.TextField(blank=True, help_text="The Celery worker that has the claim."),
        ),
        migrations.AddField(
            model_name="job",
            name="payload",
            field=models.JSONField(help_text="The result of the preceding step.", null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="pixels",
            field=models.BinaryField(default=b"", help_text="The encoder's input, as a PNG file."),
        ),
        migrations.AddField(
            model_name="job",
            name="setup_error",
            field=models.TextField(blank=True, help_text="What the last worker's host lacked."),
        ),
        migrations.AddField(
            model_name="job",
            name="task_id",
            field=models.UUIDField(
                help_text="Of its latest message. Null: unpublished.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="claimed",
            field=models.DateTimeField(help_text="Also the fencing token of the claim.", null=True),
        ),
        migrations.AlterField(
            model_name="job",
            name="due",
            field=models.DateTimeField(
                db_default=django.db.models.functions.datetime.Now(),
                help_text="From when that message can be taken.",
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.PositiveSmallIntegerField(
                choices=[
                    (0, "Explain"),
                    (2, "Turn"),
                    (4, "Enlarge"),
                    (6, "Classify"),
                    (8, "Embed type names"),
                    (10, "Train"),
                    (11, "Train"),
                    (15, "Purge"),
                    (20, "Score"),
                    (21, "Score"),
                    (23, "Export"),
                    (26, "Verify"),
                    (28, "Glance"),
                    (30, "Open"),
                    (32, "Unpack"),
                    (40, "Read"),
                    (45, "Embed"),
                    (50, "Split"),
                    (60, "Group"),
                    (70, "Check"),
                ]
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("task_id__isnull", False)),
                fields=["batch", "kind"],
                name="published_jobs",
            ),
        ),
        migrations.RemoveField(
            model_name="job",
            name="queue",
        ),
        migrations.RemoveField(
            model_name="job",
            name="worker",
        ),
        migrations.DeleteModel(
            name="Worker",
        ),
    ]
