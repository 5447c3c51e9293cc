"""The way to stop a thread, which CPython has and the language does not promise."""


def raise_in_thread(thread_id: int, exception: type[BaseException]) -> None:
    """Make another thread raise an exception, as soon as it next runs Python code."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread_id), ctypes.py_object(exception)
    )
