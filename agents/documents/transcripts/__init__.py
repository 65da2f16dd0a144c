"""What a transcript shows, kept apart from what the agent said.

Each entry is recognised by its own shape, since frameworks mix the formats in one list.
"""

from typing import Any

from agents.documents.transcripts import items, messages
from agents.documents.transcripts.content import Malformed
from agents.documents.transcripts.files import messages_in_file
from agents.documents.transcripts.record import UNNAMED_TOOL, Observation, Transcript
from agents.errors import Invalid

__all__ = ["UNNAMED_TOOL", "Observation", "Transcript", "messages_in_file", "read_transcript"]


def read_transcript(entries: list[dict[str, Any]]) -> Transcript:
    transcript = Transcript()
    for index, entry in enumerate(entries):
        transcript.position = index + 1
        try:
            (messages.read if "role" in entry else items.read)(entry, transcript)
        except Malformed as cause:
            raise Invalid(f"messages.{index}", f"Message {index + 1} cannot be read: {cause}.") from None
    transcript.close()
    return transcript
