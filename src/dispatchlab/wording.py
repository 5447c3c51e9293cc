"""Small helpers that keep a number in a sentence true."""


def counted(number: float, noun: str) -> str:
    """Write a number with its noun, as in "1 trial" or "2 trials"."""
    digits = f"{number:,}".removesuffix(".0")
    return f"{digits} {noun}" if number == 1 else f"{digits} {noun}s"


def percent(rate: float, decimals: int = 0) -> str:
    """Write a rate as a percentage that reads 0% or 100% only if it is."""
    while decimals < 4 and 0 < rate < 1 and round(100 * rate, decimals) in (0, 100):
        decimals += 1
    return f"{rate:.{decimals}%}"


def beside(value: float, limit: float, decimals: int) -> int:
    """Return the decimals, at least these, that a value needs in order to differ from a limit."""
    while decimals < 8 and value != limit and round(value, decimals) == round(limit, decimals):
        decimals += 1
    return decimals
