from dispatchlab.checking import Exercise, attempt, word

exercise = Exercise(
    hints=[
        "Deal first with the text that fits.",
        "The three dots count towards the limit too.",
    ],
)


@exercise.rule("A text that fits stays as it is", cases=[0, 1, 20])
def fits(shorten, rng, spare):
    text = word(rng)
    limit = len(text) + spare
    attempt(f"The text was {text!r}, and the limit {limit}.", shorten, text, limit).equals(text)


@exercise.rule("A longer text is cut and marked", cases=[4, 30])
def too_long(shorten, rng, lost):
    kept = word(rng)
    text, expected = kept + "x" * lost, kept + "..."
    given = f"The text was {text!r}, and the limit {len(expected)}."
    attempt(given, shorten, text, len(expected)).equals(expected, "Did you count the dots?")
