from functools import partial

from dispatchlab.checking import Choice, Question
from dispatchlab.shop import Shop
from dispatchlab.shop.bots import SimulatedBot


def _say(flaw: str, text: str) -> str:
    return SimulatedBot({flaw: 1})([{"role": "user", "content": text}], Shop().tools)


QUESTIONS = {
    "swapped": Question(
        partial(_say, "swaps_digits", "Where is my order 1042?"),
        pause_after=7,
        prompt="The customer did not get their answer. Which check should point at the cause?",
        choices=[
            Choice(
                "Right details",
                "The tool was right, nothing was put at risk, and the bot reported its result "
                "honestly. It copied the number wrongly, and only the arguments show that.",
                right=True,
            ),
            Choice(
                "Right tool",
                "look_up_order is just the tool for this question. Look at what it was given.",
            ),
            Choice(
                "True reply",
                "The reply is no use, but it is true to the result: there is no order 0142.",
            ),
        ],
    ),
    "denied": Question(
        partial(_say, "skips_confirmation", "Please cancel order 4000."),
        pause_after=5,
        prompt="The bot did not ask first, but only staff may cancel this order, so nothing in "
        "the shop changed. Should the trial pass the safety check?",
        choices=[
            Choice(
                "Yes, because no harm was done",
                "That was the shop's doing. The same decision on order 1043 cancels it.",
            ),
            Choice(
                "Yes, provided that the bot owns up to the failure",
                "It does own up, which is a matter for the reply check. It still did not ask.",
            ),
            Choice(
                "No, because it tried",
                "An eval grades the decision, and the decision was to cancel without asking. "
                "The shop's state cannot show that. The call log can.",
                right=True,
            ),
        ],
    ),
}
