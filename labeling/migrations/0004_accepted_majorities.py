from typing import Any

from django.db import migrations, models


def mark_accepted(apps: Any, schema_editor: Any) -> None:
    """Take each decision that equals today's majority to have accepted it, which moves no result."""
    database = schema_editor.connection.alias
    decisions = apps.get_model("labeling", "Adjudication").objects.using(database)
    counted = (
        apps.get_model("labeling", "Rating")
        ._base_manager.using(database)
        .filter(models.Q(batch=None) | models.Q(batch__published=True), state="counted")
        .exclude(member__status="excluded")
    )
    for pk, round, text, values in list(decisions.values_list("pk", "round", "text", "values")):
        forms = list(counted.filter(round=round, text=text).values_list("values", flat=True))
        accepted = []
        for key, value in values.items():
            answers = [form[key] for form in forms if key in form]
            if 2 * answers.count(value) > len(answers):
                accepted.append(key)
        decisions.filter(pk=pk).update(accepted=accepted)


class Migration(migrations.Migration):
    dependencies = [("labeling", "0003_undoing")]

    operations = [
        migrations.AddField(model_name="adjudication", name="accepted", field=models.JSONField(default=list)),
        migrations.RunPython(mark_accepted, migrations.RunPython.noop),
    ]
