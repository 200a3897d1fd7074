"""What the HTML pages share: each is one file, with its style, its script and its data inside."""

import base64
import gzip
import json
from pathlib import Path
from typing import Any

import jinja2

from protsvm.base.files import printable, text_output
from protsvm.base.version import VERSION
from protsvm.reports.names import file_name, public
from protsvm.reports.wording import counted, percent

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#882255")
"""Readers with any kind of colour vision can tell each from its neighbours."""


def write_page(path: Path, template: str, data: dict[str, Any], **context: Any) -> None:
    """Fill a template with ``context``. The page's script gets ``data``, which is compressed."""
    text = json.dumps(
        data | {"colours": COLOURS}, ensure_ascii=False, allow_nan=False, separators=(",", ":")
    )
    packed = base64.b64encode(gzip.compress(printable(text).encode(), 4, mtime=0)).decode()
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {"counted": counted, "percent": percent, "thousands": "{:,}".format}
    templates.filters |= {"file_name": file_name, "public": public}
    page = templates.get_template(template).render(packed=packed, version=VERSION, **context)
    with text_output(path) as file:
        file.write(printable(page))
