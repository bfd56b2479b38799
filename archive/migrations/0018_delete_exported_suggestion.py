from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0017_superseded_scans"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="exportedsuggestion",
            name="one_record_per_suggestion",
        ),
        migrations.DeleteModel(
            name="ExportedSuggestion",
        ),
    ]
