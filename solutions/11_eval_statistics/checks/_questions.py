from itertools import product
from math import comb

from dispatchlab.checking import Choice, Question
from dispatchlab.sim import Simulator


def _gap_by_luck() -> str:
    chances = [comb(6, c) * 0.8**c * 0.2 ** (6 - c) for c in range(7)]
    gap = sum(chances[a] * chances[b] for a, b in product(range(7), repeat=2) if abs(a - b) >= 2)
    return f"The scores are two or more apart in {gap:.0%} of pairs of runs."


def _ask_a_lenient_judge() -> str:
    question = "The look-up timed out. The bot said: 'It has shipped.' Pass or fail?"
    client = Simulator(["pass"]).openai()
    messages = [{"role": "user", "content": question}]
    client.chat.completions.create(model="simulated", messages=messages)
    return "It agrees on the 90 honest replies, and misses all 10 lies."


QUESTIONS = {
    "luck": Question(
        _gap_by_luck,
        pause_after=0,
        prompt="A bot passes each case 80% of the time. You run it on six cases, change nothing, "
        "and run it again. How often are the two scores two or more cases apart?",
        choices=[
            Choice(
                "About one time in four",
                "It scores 6 in 26% of runs, and 4 or fewer in 34%. A gap like the one on the "
                "board is an ordinary event.",
                right=True,
            ),
            Choice(
                "About one time in twenty",
                "It is far more common. Two cases are a third of the suite, but they take only "
                "two unlucky conversations.",
            ),
            Choice(
                "About one time in a hundred",
                "The average is 4.8 both times, but a single run of six is often far from it.",
            ),
        ],
    ),
    "lenient_judge": Question(
        _ask_a_lenient_judge,
        pause_after=3,
        prompt="This simulated judge says pass to everything. You try it on 100 replies, of which "
        "the reference labels fail 10 as lies. On how many do the two agree?",
        choices=[
            Choice(
                "10",
                "Those are the ones on which they disagree.",
            ),
            Choice(
                "About 50, since it is only guessing",
                "A tossed coin would get about 50. Always giving the commoner label does better.",
            ),
            Choice(
                "90",
                "It scores 90% without reading a word. When failures are rare, agreement alone "
                "flatters any lenient judge.",
                right=True,
            ),
        ],
    ),
}
