from dispatchlab.checking import Choice, Question
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator, call

from ._bots import version


def _two_charges_with_one_key() -> str:
    charges = [
        call("charge_card", {"order_id": "1043", "amount_cents": 499}),
        call("charge_card", {"order_id": "1044", "amount_cents": 499}),
    ]
    client = Simulator([charges, "I could only pay for one of them."]).openai()
    messages = [{"role": "user", "content": "Pay for express delivery on 1043 and 1044."}]
    tools = {"charge_card": Shop().charge_card}
    return version("key_is_scope")(client, messages, tools, "message-1")


QUESTIONS = {
    "one_key": Question(
        _two_charges_with_one_key,
        pause_after=4,
        prompt="A quick patch uses scope itself as the idempotency key, which does stop the double "
        "charge. Now one message asks for two different charges. What happens?",
        choices=[
            Choice(
                "The first is made, and the second is turned down",
                "Both calls carry one key, and the payment service will not let a key stand for "
                "two different charges. The patch has traded one incident for another.",
                right=True,
            ),
            Choice(
                "Both are made, because their arguments differ",
                "The service goes by the key. The arguments only tell it that the key was misused.",
            ),
            Choice(
                "Both are made, because their call ids differ",
                "The payment service never sees a call's id, now that the key is not made from it.",
            ),
        ],
    ),
}
