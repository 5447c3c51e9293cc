"""What an instructor uses: an nbgrader course, and a fast, isolated grader for a whole class."""

import sys

# jsonschema, which nbgrader imports, loads this optional package if it can. That takes over a
# second, to check a kind of address that no notebook's schema has.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
