"""The values that an answer must hand on as they are."""


def easily_spoiled() -> list[object]:
    """Give values that change if they are taken for missing, sorted, rid of repeats or rounded."""
    return [None, "", 0, False, [], [42, 41, 42], 1 / 3]
