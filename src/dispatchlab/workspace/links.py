"""Launch links for a public copy of the repository."""

import re
from urllib.parse import quote, unquote, urlencode, urlsplit

from dispatchlab.errors import InputError
from dispatchlab.lessons.material import INDEX, lesson_names

BINDER = "https://mybinder.org"
# How GitHub and GitLab show a branch, and a folder or a file in it.
_BROWSED = re.compile(r"(?<=\w)(?:/-)?/(?:tree|blob)/")
_TOP_FOLDERS = re.compile(r"/(?:notebooks|solutions|docs|src|tests|binder|README\.md)(?:/.*)?$")


def launch_links(repository: str, branch: str, hub: str | None) -> str:
    """As Markdown, ready to paste."""
    address = urlsplit(re.sub(r"^git@([^:]+):", r"https://\1/", repository.strip()))
    project = address.path.strip("/").removesuffix(".git")
    if address.scheme not in ("http", "https") or not address.hostname or not project:
        raise InputError("Give the repository's public URL, such as https://github.com/OWNER/NAME.")
    if address.username:
        raise InputError("That URL holds a user name or token, which a link would make public.")
    is_browsed = _BROWSED.search(project)
    project, branch = _without_the_page(project, branch)
    repository_url = (
        f"{address.scheme}://{address.netloc}/{project}" if is_browsed else address.geturl()
    )
    if address.hostname in ("github.com", "www.github.com"):
        if project.count("/") != 1:
            raise InputError("A GitHub repository's URL is https://github.com/OWNER/NAME.")
        origin = f"gh/{project}"
    elif address.hostname == "gitlab.com":
        origin = f"gl/{quote(project, safe='')}"
    else:
        origin = f"git/{quote(repository_url, safe='')}"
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


def _without_the_page(project: str, branch: str) -> tuple[str, str]:
    """Split an address that was copied while browsing into its project and its branch."""
    project, *browsed = _BROWSED.split(project, maxsplit=1)
    # A branch's name may hold a slash, so only a path that we know is taken off its end.
    return project, _TOP_FOLDERS.sub("", unquote(browsed[0])) if browsed else branch
