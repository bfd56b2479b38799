from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0016_archivesspace_version"),
    ]

    operations = [
        migrations.AddField(
            model_name="page",
            name="superseded_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="scan",
            name="received_path",
            field=models.TextField(
                help_text="The path under which it arrived, if `path` has changed since.", null=True
            ),
        ),
        migrations.AddField(
            model_name="scan",
            name="restored_at",
            field=models.DateTimeField(
                help_text="When a person chose it over the other scans under its path.", null=True
            ),
        ),
        migrations.AddField(
            model_name="scan",
            name="superseded_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="scan",
            name="state",
            field=models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("read", "Read"),
                    ("unpacked", "Unpacked"),
                    ("skipped", "Skipped"),
                    ("refused", "Refused"),
                    ("superseded", "Superseded"),
                ],
                default="waiting",
                max_length=10,
            ),
        ),
    ]
