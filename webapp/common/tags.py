"""Template tags that every page has."""

from datetime import datetime, timedelta

from django import template
from django.template.defaultfilters import pluralize
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.timesince import timesince

from classifier.exchange.timelines.formats import FORMATS, Format

register = template.Library()


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.simple_tag
def export_formats() -> dict[str, Format]:
    return FORMATS


@register.filter
def clock(seconds: float) -> str:
    minutes, second = divmod(max(1, round(seconds)) if seconds else 0, 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


@register.filter
def ago(then: datetime) -> str:
    is_recent = timezone.now() - then < timedelta(minutes=1)
    return "just now" if is_recent else f"{timesince(then, depth=1)} ago"


@register.filter
def percent(share: float) -> str:
    return f"{int(share * 100)}%"


@register.filter
def score(share: float | None) -> str:
    return f"{share:.1%}" if isinstance(share, float | int) else "\N{EN DASH}"


@register.filter
def roughly(seconds: float) -> str:
    if seconds < 57:
        return f"about {max(5, 5 * round(seconds / 5))} seconds"
    count, unit = (seconds / 60, "minute") if seconds < 5400 else (seconds / 3600, "hour")
    return f"about {round(count)} {unit}{pluralize(round(count))}"
