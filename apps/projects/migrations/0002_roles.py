import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def make_members_owners(apps, schema_editor):
    pairs = apps.get_model("projects", "Project").members.through.objects.all()
    Membership = apps.get_model("projects", "Membership")
    Membership.objects.bulk_create(
        Membership(project_id=each.project_id, user_id=each.user_id, role="owner") for each in pairs
    )


class Migration(migrations.Migration):
    dependencies = [("projects", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("role", models.CharField(default="viewer", max_length=10)),
                ("project", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="projects.project")),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.RunPython(make_members_owners),
        migrations.RemoveField(model_name="project", name="members"),
        migrations.AddField(
            model_name="project",
            name="members",
            field=models.ManyToManyField(related_name="projects", through="projects.Membership", to=settings.AUTH_USER_MODEL),
        ),
    ]
