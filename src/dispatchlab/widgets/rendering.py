"""The template engine of the widgets, which escapes all text."""

import functools
import json
from typing import Any

import jinja2

from dispatchlab.widgets.diagram import where_it_broke
from dispatchlab.wording import counted, percent

MAX_SHOWN_CHARACTERS = 20_000


def clipped(text: str) -> str:
    """Cut a very long text short, and say how much was left out."""
    extra = len(text) - MAX_SHOWN_CHARACTERS
    return text if extra <= 0 else f"{text[:MAX_SHOWN_CHARACTERS]}\n… and {extra:,} more characters"


def pretty(value: object) -> str:
    """Write a value as indented JSON, cut short if it is very long."""
    return clipped(json.dumps(value, indent=2, ensure_ascii=False, default=repr))


@functools.cache
def environment(package: str) -> jinja2.Environment:
    """Return the Jinja environment for a package's templates, which may use the widgets' too."""
    loaders = [jinja2.PackageLoader(name) for name in (package, __package__)]
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(
        pretty=pretty,
        clipped=clipped,
        where_it_broke=where_it_broke,
        counted=counted,
        percent=percent,
    )
    templates.globals["most_shown"] = MAX_SHOWN_CHARACTERS
    return templates


def render(template: str, /, package: str = "dispatchlab.widgets", **values: Any) -> str:
    """Fill in one of a package's templates, and return the HTML."""
    html = environment(package).get_template(template).render(values)
    # JSON can carry half of a surrogate pair, which no encoding can.
    return html.encode(errors="replace").decode()


def styles() -> str:
    return render("styles.html")
