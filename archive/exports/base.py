"""The contract of an export format: its writer protocol and its declared properties."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from django.utils.module_loading import import_string
from django_stubs_ext import StrOrPromise

if TYPE_CHECKING:
    from archive.exports.context import ExportContext


class ExportFile(NamedTuple):
    """One file of a multi-file export. `name` is a relative path with forward slashes."""

    name: str
    chunks: Iterable[bytes]


class ExportWriter(Protocol):
    """A generator function that serializes the documents of an `ExportContext`."""

    def __call__(self, context: ExportContext, /) -> Iterator[bytes] | Iterator[ExportFile]:
        """Yield the bytes of a single file or, for a multi-file format, one `ExportFile` each.

        The caller exhausts the `chunks` of each file before it requests the next file.

        Iterating over `context` reports progress, counts the documents and applies
        `ExportFormat.omits_restricted`. A format without that flag must mark every restricted
        document. Raise `InvalidRequestError` to fail the export with a message for the user.
        """


@dataclass(frozen=True, kw_only=True)
class ExportFormat:
    """An entry of `registry.FORMATS`. Code outside a writer reads these fields, never the name."""

    title: StrOrPromise
    description: StrOrPromise
    writer_path: str
    """The dotted path of an `ExportWriter`, so that its libraries are imported only on use."""
    suffix: str = "zip"
    """The file extension, without a dot. `zip` denotes a multi-file format."""
    omits_restricted: bool = False
    """Whether the format is an access copy, which excludes restricted documents."""
    preserves_originals: bool = False
    """Whether it contains whole originals: unselected pages and unreadable scans included."""
    requires_http_base_url: bool = False
    requires_ead_id: bool = False
    streaming_content_type: str = ""
    """The media type of a format that is fast enough to stream in a request, without a job."""

    @property
    def is_multi_file(self) -> bool:
        """Return whether the writer yields `ExportFile`s, for a ZIP file or a directory."""
        return self.suffix == "zip"

    def load_writer(self) -> ExportWriter:
        """Import and return the writer at `writer_path`."""
        writer: ExportWriter = import_string(self.writer_path)
        return writer
