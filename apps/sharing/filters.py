from django import template

from apps.sharing.items import KINDS

register = template.Library()


@register.filter
def has_panel(row: object) -> bool:
    return type(row) in KINDS.values()
