"""What the HTML pages share: each is one file, with its style, its script and its data inside."""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2
from zlib_ng import zlib_ng

from protsvm.base.files import printable, text_output
from protsvm.base.version import VERSION
from protsvm.reports.names import file_name, public
from protsvm.reports.wording import counted, percent

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#882255")
"""Readers with any kind of colour vision can tell each from its neighbours."""

_GZIP = 31  # zlib's code for that container


def pack(content: str | bytes) -> str:
    """Compressed, for the page's script to ``unpack``."""
    raw = printable(content).encode() if isinstance(content, str) else content
    return base64.b64encode(zlib_ng.compress(raw, 4, _GZIP)).decode()


def write_page(path: Path, template: str, data: dict[str, Any], **context: Any) -> None:
    """Fill a template with ``context``. The page's script gets ``data``, which is compressed."""
    text = json.dumps(
        data | {"colours": COLOURS}, ensure_ascii=False, allow_nan=False, separators=(",", ":")
    )
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {"counted": counted, "percent": percent, "thousands": "{:,}".format}
    templates.filters |= {"file_name": file_name, "public": public}
    page = templates.get_template(template).render(packed=pack(text), version=VERSION, **context)
    with text_output(path) as file:
        file.write(printable(page))
