from ._bots import incident

exercise = incident(
    hints=[
        "Use track_parcel, and read the result that the model was sent.",
        'Not crashing is not enough. datetime.fromisoformat(result["scanned_at"]) should '
        "equal the tool's own value.",
    ],
    why="The test reads the time back and compares it as a time. Comparing the text would "
    "tie it to one spelling, and both Z and +00:00 are right.",
    bugs=[
        (
            "crashes_on_datetime",
            "A datetime does not crash the bot",
            "It crashes when a tool's value holds a datetime.",
        ),
        (
            "datetime_is_failure",
            "The time reaches the model",
            "It reports a value that holds a datetime as tool_failed.",
        ),
        (
            "keeps_only_the_day",
            "The time of day is kept",
            "It writes the date of a datetime, and leaves out the time of day.",
        ),
        (
            "wrong_hour",
            "The time of day is kept",
            "It writes a datetime with the wrong hour, such as 05:45 for 17:45.",
        ),
        (
            "wrong_minute",
            "The time of day is kept",
            "It writes a datetime with the right hour and the wrong minutes.",
        ),
        (
            "wrong_day",
            "The time of day is kept",
            "It writes the right time of day on the wrong date.",
        ),
    ],
)
