"""The one way in which Holdgate hashes text and structured values."""

import hashlib
import json


def hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def hash_json(value: object) -> str:
    return hash_text(json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False))
