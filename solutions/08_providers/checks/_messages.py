"""Words for a difference between two values that may be too long to show whole."""

from dispatchlab.checking import require, same, show


def must_be(name: str, got: object, expected: object, given: str, advice: str = "") -> None:
    """Break the rule unless the value called `name` is the `same` as `expected`."""
    if not same(got, expected):
        require(False, f"{given}\n{difference(name, got, expected)}\n{advice}")


def difference(name: str, got: object, expected: object) -> str:
    """Say where the value called `name` first differs from what it should be."""
    if isinstance(got, dict) and isinstance(expected, dict):
        for key, value in expected.items():
            if key not in got:
                return f"{name} lacks {key!r}, which should be {show(value)}."
            if not same(got[key], value):
                return difference(f"{name}[{key!r}]", got[key], value)
        extra = {key: value for key, value in got.items() if key not in expected}
        return f"{name} should not have {show(extra)}."
    said = f"{name} is {show(got)}, and should be {show(expected)}."
    if isinstance(got, str) and isinstance(expected, str) and show(got) == show(expected):
        said += " They differ in the middle, which is not shown."
    return said
