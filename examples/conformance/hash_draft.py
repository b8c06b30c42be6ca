"""Prints the content_hash of a file's text, with one mistake that the suite finds."""

import hashlib
import sys
from pathlib import Path

text: str = Path(sys.argv[1]).read_bytes().decode().strip().lower()
text = " ".join(text.split())
print("sha256:" + hashlib.sha256(text.encode()).hexdigest())
