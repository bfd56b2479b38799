from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0009_decision_collection"),
    ]

    operations = [
        migrations.AddField(
            model_name="membership",
            name="may_see_restricted",
            field=models.BooleanField(
                default=False, help_text="For a read-only member. Every higher role sees them."
            ),
        ),
    ]
