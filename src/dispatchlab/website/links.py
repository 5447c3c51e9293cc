"""Points each link of a reading page at the site's own copy of its target."""

import posixpath
import re
from collections.abc import Mapping
from html import escape
from urllib.parse import quote, unquote, urlsplit

from docutils import nodes
from sphinx.application import Sphinx


class Links:
    """The links between a site's pages, which were written for files in a folder or a repository.

    Attributes:
        origins: By a page's name, the path of the file that it was made from.
        places: By such a path, the address on the site.
    """

    def __init__(self, origins: Mapping[str, str], places: Mapping[str, str]) -> None:
        self.origins = origins
        self.places = places

    def rewrite(self, sphinx: Sphinx, page: nodes.document) -> None:
        """Rewrite one page's links. One whose target the site does not hold becomes plain words."""
        name = sphinx.env.docname
        for section in page.findall(nodes.section):
            if (anchor := _anchor_of(section[0].astext())) not in section["ids"]:
                section["ids"].append(anchor)
        # Pictures stay beside their pages, where a tag in the text finds them too.
        for picture in list(page.findall(nodes.image)):
            tag = f'<img src="{escape(picture["uri"])}" alt="{escape(picture.get("alt", ""))}">'
            picture.replace_self(nodes.raw("", tag, format="html"))
        for link in list(page.findall(nodes.reference)):
            target = urlsplit(link.get("refuri", "//"))
            if target.scheme or link.get("refuri", "//").startswith("//"):
                continue
            anchor = f"#{_anchor_of(unquote(target.fragment))}" if target.fragment else ""
            folder = posixpath.dirname(self.origins[name])
            place = self.places.get(posixpath.normpath(f"{folder}/{unquote(target.path)}"))
            if not target.path:
                link["refuri"] = anchor
            elif place:
                link["refuri"] = quote(posixpath.relpath(place, posixpath.dirname(name) or "."))
                link["refuri"] += anchor
            else:
                link.replace_self(link.children)
            link["internal"] = True


def _anchor_of(heading: str) -> str:
    """Give one anchor for a heading, and for the forms in which GitHub and Jupyter link to it."""
    return nodes.make_id(re.sub(r"[^\w\s-]", "", heading))
