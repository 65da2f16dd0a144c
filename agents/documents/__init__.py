"""Users' files and transcripts as text. Plain Python."""

from agents.documents.files import MAX_FILE_BYTES, read_file, require_size

__all__ = ["MAX_FILE_BYTES", "read_file", "require_size"]
