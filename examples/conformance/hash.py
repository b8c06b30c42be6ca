"""Prints the content_hash of a file's text."""

import hashlib
import sys
import unicodedata
from pathlib import Path

text: str = Path(sys.argv[1]).read_bytes().decode().strip().lower()
text = unicodedata.normalize("NFC", text)
text = " ".join(text.split())
print("sha256:" + hashlib.sha256(text.encode()).hexdigest())
