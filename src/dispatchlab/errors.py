"""The error that commands and notebooks show as a short message, with no traceback."""


class InputError(ValueError):
    """Something that the user gave us cannot be used. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]
