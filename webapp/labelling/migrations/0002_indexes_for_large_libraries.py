from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("labelling", "0001_initial"),
        ("library", "0002_indexes_for_large_libraries"),
        ("taxonomy", "0003_facets"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="example",
            name="labelling_e_facet_i_2b9490_idx",
        ),
        migrations.RemoveIndex(
            model_name="example",
            name="labelling_e_facet_i_b3c0df_idx",
        ),
        migrations.RemoveIndex(
            model_name="example",
            name="labelling_e_facet_i_a98788_idx",
        ),
        migrations.RemoveIndex(
            model_name="example",
            name="labelling_e_facet_i_9b5d49_idx",
        ),
        migrations.AddIndex(
            model_name="example",
            index=models.Index(
                fields=["facet", "answer", "certainty", "checked", "suggestion", "label", "video"],
                name="labelling_e_facet_i_3015ca_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="example",
            index=models.Index(
                fields=["facet", "answer", "label", "split", "video", "kind", "family"],
                name="labelling_e_facet_i_38b01f_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="example",
            index=models.Index(
                fields=["facet", "split", "answer", "family", "label", "video", "kind"],
                name="labelling_e_facet_i_74b1d9_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="example",
            index=models.Index(
                fields=["facet", "family", "split"], name="labelling_e_facet_i_d98267_idx"
            ),
        ),
    ]
