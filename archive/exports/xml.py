"""Builds and serializes XML elements one at a time, so that a large document can be streamed."""

import re
from xml.etree.ElementTree import Element, tostring

XML_DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'
FORBIDDEN_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def sanitize_xml_text(text: str) -> str:
    """Replace the characters that XML 1.0 forbids with U+FFFD."""
    return FORBIDDEN_CHARACTER.sub("\ufffd", text)


def create_element(tag: str, /, *children: Element | str, **attributes: object) -> Element:
    """Return an element with sanitized values. The strings in `children` become its text."""
    element = Element(
        tag, {name: sanitize_xml_text(str(value)) for name, value in attributes.items()}
    )
    element.text = sanitize_xml_text("".join(child for child in children if isinstance(child, str)))
    element.extend(child for child in children if isinstance(child, Element))
    return element


def serialize_element(element: Element) -> bytes:
    """Return `element` as UTF-8 with a trailing newline and no XML declaration."""
    return tostring(element, "unicode").encode() + b"\n"
