from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """Makes `{{ form }}` come out in the site's style."""

    form_template_name = "forms/form.html"
