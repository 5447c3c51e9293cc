"""The one runner of notebooks, which grading, `status` and `build` all use."""

import sys

# jsonschema, which nbformat imports, loads this optional package if it can. That takes over a
# second, to check a kind of address that no notebook's schema has.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
