import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Leftover",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        db_index=True, help_text="A folder's ends in /.", max_length=300
                    ),
                ),
                (
                    "claim",
                    models.UUIDField(
                        db_index=True, help_text="Of the attempt that stored it.", null=True
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
    ]
