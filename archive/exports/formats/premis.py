"""Writes PREMIS 3.0 as Archivematica imports it: every event links to its file and one agent."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import IO, NamedTuple
from uuid import uuid5
from xml.etree.ElementTree import Element

from archive.exports.descriptions import describe_type_provenance, get_settled_type_name
from archive.exports.packaging import iter_file_chunks
from archive.exports.xml import XML_DECLARATION, create_element, serialize_element
from archive.models import Document, Scan, User

ROOT_START_TAG = (
    b'<premis xmlns="http://www.loc.gov/premis/v3" version="3.0" '
    b'xmlns:premis="http://www.loc.gov/premis/v3" '
    b'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation='
    b'"http://www.loc.gov/premis/v3 https://www.loc.gov/standards/premis/v3/premis.xsd">\n'
)


class Agent(NamedTuple):
    """The person or software that caused an event."""

    agent_type: str
    name: str

    @property
    def identifier(self) -> str:
        """Return the local identifier by which events link to the agent."""
        return f"{self.agent_type}:{self.name}"


SOFTWARE_AGENT = Agent("software", "Pigeonhole")


class PremisWriter:
    """Builds one PREMIS document, scan by scan.

    The schema requires all objects before all events, so each kind is spooled to its own file.
    """

    def __init__(self, objects_file: IO[bytes], events_file: IO[bytes]) -> None:
        self._objects_file = objects_file
        self._events_file = events_file
        self._agents: set[Agent] = set()

    def add_scan(self, scan: Scan, name: str, documents: Sequence[Document]) -> None:
        """Add the object `name`, its ingestion and checksum events, and one per settled type."""
        self._objects_file.write(serialize_element(_build_object(scan, name)))
        detail = f"Received as {scan.path}, in the batch {scan.batch.name}."
        self._add_event(scan, "ingestion", scan.created, detail, scan.received_by)
        self._add_event(scan, "message digest calculation", scan.created, f"SHA-256 {scan.sha256}")
        for document in filter(get_settled_type_name, documents):
            detail = (
                f"Document {document.uuid} is of the type “{get_settled_type_name(document)}”. "
                f"{describe_type_provenance(document)}"
            )
            decision = document.decision
            timestamp = decision.created if decision else document.prediction.version.created
            user = decision.by if decision else None
            self._add_event(scan, "metadata modification", timestamp, detail, user)

    def iter_chunks(self) -> Iterator[bytes]:
        """Yield the complete XML document. Call it after the last `add_scan`."""
        yield XML_DECLARATION + ROOT_START_TAG
        yield from iter_file_chunks(self._objects_file)
        yield from iter_file_chunks(self._events_file)
        for agent in sorted(self._agents):
            element = create_element(
                "agent",
                _build_identifier("agentIdentifier", "local", agent.identifier),
                create_element("agentName", agent.name),
                create_element("agentType", agent.agent_type),
            )
            yield serialize_element(element)
        yield b"</premis>\n"

    def _add_event(
        self,
        scan: Scan,
        event_type: str,
        timestamp: datetime,
        detail: str,
        user: User | None = None,
    ) -> None:
        agent = Agent("person", user.username) if user else SOFTWARE_AGENT
        self._agents.add(agent)
        event = create_element(
            "event",
            _build_identifier("eventIdentifier", "UUID", str(uuid5(scan.uuid, detail))),
            create_element("eventType", event_type),
            create_element("eventDateTime", timestamp.isoformat()),
            create_element("eventDetailInformation", create_element("eventDetail", detail)),
            create_element("eventOutcomeInformation", create_element("eventOutcome", "success")),
            _build_identifier("linkingAgentIdentifier", "local", agent.identifier),
            _build_identifier("linkingObjectIdentifier", "UUID", str(scan.uuid)),
        )
        self._events_file.write(serialize_element(event))


def _build_object(scan: Scan, name: str) -> Element:
    fixity = create_element(
        "fixity",
        create_element("messageDigestAlgorithm", "SHA-256"),
        create_element("messageDigest", scan.sha256),
    )
    size = create_element("size", str(scan.size))
    file_format = create_element(
        "format", create_element("formatDesignation", create_element("formatName", "Unknown"))
    )
    element = create_element(
        "object",
        _build_identifier("objectIdentifier", "UUID", str(scan.uuid)),
        create_element("objectCharacteristics", fixity, size, file_format),
        create_element("originalName", name),
    )
    # Archivematica matches this value literally, prefix included.
    element.set("xsi:type", "premis:file")
    return element


def _build_identifier(tag: str, identifier_type: str, value: str) -> Element:
    return create_element(
        tag, create_element(f"{tag}Type", identifier_type), create_element(f"{tag}Value", value)
    )
