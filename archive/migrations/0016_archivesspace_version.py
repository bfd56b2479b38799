from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0015_audit_answers"),
    ]

    operations = [
        migrations.AddField(
            model_name="export",
            name="archivesspace_version",
            field=models.CharField(
                choices=[("4", "3.5 or 4"), ("5", "5")],
                default="4",
                help_text="Selects the columns of the links under `base_url`.",
                max_length=10,
            ),
        ),
    ]
