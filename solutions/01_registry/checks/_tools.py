"""Made-up tools to hand to an answer."""

from typing import Any

from dispatchlab.checking import require


def untouchable(name: str, parameters: str = "", docstring: str | None = None) -> Any:
    """A real function with this name and signature. Running it breaks the current rule."""

    def ran() -> None:
        require(False, f"You ran the function {name!r}. Are there brackets after it in your code?")

    namespace: dict[str, Any] = {"ran": ran}
    exec(f"def tool({parameters}) -> str: ran()", namespace)
    tool = namespace["tool"]
    tool.__name__, tool.__qualname__, tool.__doc__ = name, f"Shop.{name}", docstring
    return tool
