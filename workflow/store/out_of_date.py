"""Marking a report, and its JSON, as out of date."""

import html
import json
import re
from collections.abc import Sequence
from pathlib import Path

from swashplate.common.files import write_atomically

_BODY = re.compile(rb'<body>(<p id="out-of-date".*?</p>)?')
_STYLE = "background: #a40e0e; color: white; font-size: 1.3rem; font-weight: 600; padding: 0.8rem"


def mark_out_of_date(path: Path, changed: Sequence[str]) -> None:
    """Add a banner to a page, or a key to `results.json`. Other files, such as traces, stay as they are."""
    reason = f"This report is out of date: {' and '.join(changed)} changed since. Run its command again."
    if path.suffix == ".html":
        banner = f'<body><p id="out-of-date" style="{_STYLE}">{html.escape(reason)}</p>'.encode()
        write_atomically(path, _BODY.sub(lambda _: banner, path.read_bytes(), count=1))
    elif path.name == "results.json":
        results = {"out_of_date": reason} | json.loads(path.read_bytes())
        write_atomically(path, json.dumps(results | ({"passed": None} if "passed" in results else {}), indent=1))
