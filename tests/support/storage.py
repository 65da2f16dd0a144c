"""The database as a whole, to show that something is nowhere in it."""

from django.apps import apps


def everything_stored():
    return "\n".join(repr(list(model.objects.values())) for model in apps.get_models())
