"""Detects corrupt image data that decoders silently replace with gray or black."""

import re

import simplejpeg

DAMAGE_MESSAGE = "has a damaged part in its image. Look at it, and copy or scan it again."
# Some scanners pad a JPEG with a few bytes, which is harmless, so only 100 or more count.
JPEG_DAMAGE_PATTERN = re.compile(
    r"premature end|bad huffman|instead of rst|\d{3,} extraneous", re.IGNORECASE
)
# A CCITT code has at most 11 zero bits, and a line's padding is shorter than 256 bytes.
FAX_GAP_PATTERN = re.compile(rb"[^\0]\0{256,}[^\0]")


def detect_jpeg_damage(data: bytes) -> str:
    """Return `DAMAGE_MESSAGE` if strict decoding finds corrupt data in a JPEG, else ""."""
    try:
        simplejpeg.decode_jpeg(data, "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as error:
        return DAMAGE_MESSAGE if JPEG_DAMAGE_PATTERN.search(str(error)) else ""
    return ""


def detect_fax_damage(data: bytes) -> str:
    """Return `DAMAGE_MESSAGE` if CCITT data has a run of zeros that no encoder writes, else ""."""
    return DAMAGE_MESSAGE if FAX_GAP_PATTERN.search(data) else ""
