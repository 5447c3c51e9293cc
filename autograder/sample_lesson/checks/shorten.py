from dispatchlab.checking import Exercise, attempt, draw, show

exercise = Exercise(
    hints=[
        "Deal first with the text that fits.",
        "The three dots count towards the limit too.",
    ],
)


@exercise.rule("A text that fits stays as it is", cases=[0, 1, 20], tries=10)
def fits(shorten, rng, spare):
    text = draw.text(rng)
    limit = len(text) + spare
    attempt(f"The text was {show(text)}, and the limit {limit}.", shorten, text, limit).equals(text)


@exercise.rule("A longer text is cut and marked", cases=[4, 30], tries=10)
def too_long(shorten, rng, lost):
    kept = draw.text(rng)
    text, expected = kept + "x" * lost, kept + "..."
    given = f"The text was {show(text)}, and the limit {len(expected)}."
    attempt(given, shorten, text, len(expected)).equals(expected, "Did you count the dots?")
    # The same text with another limit shows an answer that remembers its last result.
    attempt(f"The text was {show(text)}, and the limit 3.", shorten, text, 3).equals("...")
