"""Launch links for a public copy of the repository."""

import re
from urllib.parse import quote, urlencode, urlsplit

from dispatchlab.errors import InputError
from dispatchlab.lessons.material import INDEX, lesson_names

BINDER = "https://mybinder.org"


def launch_links(repository: str, branch: str, hub: str | None) -> str:
    """As Markdown, ready to paste."""
    address = urlsplit(re.sub(r"^git@([^:]+):", r"https://\1/", repository.strip()))
    project = address.path.strip("/").removesuffix(".git")
    if address.scheme not in ("http", "https") or not address.hostname or not project:
        raise InputError("Give the repository's public URL, such as https://github.com/OWNER/NAME.")
    if address.username:
        raise InputError("That URL holds a user name or token, which a link would make public.")
    if address.hostname in ("github.com", "www.github.com"):
        project, _, browsed = project.partition("/tree/")
        branch = browsed or branch
        if project.count("/") != 1:
            raise InputError("A GitHub repository's URL is https://github.com/OWNER/NAME.")
        origin = f"gh/{project}"
    elif address.hostname == "gitlab.com":
        origin = f"gl/{quote(project, safe='')}"
    else:
        origin = f"git/{quote(address.geturl(), safe='')}"
    pages = {"The course": INDEX} | {name: f"{name}/{name}.ipynb" for name in lesson_names()}
    lines = ["## Binder"]
    for title, page in pages.items():
        query = urlencode({"urlpath": f"lab/tree/work/{page}"})
        link = f"{BINDER}/v2/{origin}/{quote(branch, safe='')}?{query}"
        lines += [f"\n{title}: {link}", f"[![Open {title}]({BINDER}/badge_logo.svg)]({link})"]
    pull = {
        "repo": f"{address.scheme}://{address.netloc}/{project}",
        "branch": branch,
        "urlpath": f"lab/tree/{project.rpartition('/')[2]}/notebooks/{INDEX}",
    }
    base = (hub or "https://YOUR-HUB").rstrip("/").removesuffix("/hub")
    lines += [
        "\n## JupyterHub, with nbgitpuller\n",
        f"{base}/hub/user-redirect/git-pull?{urlencode(pull)}",
    ]
    return "\n".join(lines)
