"""Template tags for navigation links and page images within the context's `collection`."""

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _

from archive.models import Page

register = template.Library()


@register.simple_tag(takes_context=True)
def render_tab(context: template.RequestContext, url_name: str, label: str) -> str:
    """Render a navigation link, with `aria-current` set if it leads to the current view."""
    match = context.request.resolver_match
    aria_current = "page" if match and match.url_name == url_name else "false"
    url = reverse(url_name, args=[context["collection"].uuid])
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, aria_current, label)


@register.simple_tag(takes_context=True)
def get_image_url(context: template.RequestContext, page: Page, size: str) -> str:
    """Return the URL of a page image, with a cache-busting query that changes on reprocessing."""
    url = reverse("image", args=[context["collection"].uuid, page.uuid, size])
    return f"{url}?{page.finished:%H%M%S%f}" if page.finished else url


@register.simple_tag(takes_context=True)
def render_thumbnail(
    context: template.RequestContext, page: Page, alt: str = "", eager: bool = False
) -> str:
    """Render the thumbnail of `page`, or a placeholder that says why there is none."""
    is_rendered = page.finished or (
        page.document.has_embedding and page.number == page.document.first_page
    )
    if not is_rendered or (page.error_code and not hasattr(page, "content")):
        reason = _("Has a problem") if page.finished else _("Not read yet")
        return format_html('<span class="no-image">{} {}</span>', reason, alt)
    url = get_image_url(context, page, "thumbnail")
    return format_html(
        '<img src="{}" alt="{}" loading="{}">', url, alt, "eager" if eager else "lazy"
    )
