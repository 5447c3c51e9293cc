import json
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Choice, Question
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator, call
from dispatchlab.transcript import ToolCall


def _ask(shop: Shop, question: str, scripted: ToolCall) -> Any:
    client = Simulator([scripted]).openai()
    reply = client.chat.completions.create(
        model="simulated",
        messages=[{"role": "user", "content": question}],
        tools=agent.tool_definitions(shop.tools),
    )
    return reply.choices[0].message.tool_calls[0]


def _only_ask() -> str:
    shop = Shop()
    _ask(shop, "Yes, please cancel order 1043.", call("cancel_order", {"order_id": "1043"}))
    return f"Order 1043 is still {shop.orders['1043'].status}."


def look_up_order(order_id: str) -> object:
    return Shop().look_up_order(order_id)


def _misspell_a_key() -> object:
    asked = _ask(Shop(), "Where is order 1042?", call("look_up_order", {"orderId": "1042"}))
    return look_up_order(**json.loads(asked.function.arguments))


QUESTIONS = {
    "who_runs": Question(
        _only_ask,
        pause_after=3,
        prompt="The model has replied by asking for cancel_order. Suppose that your code does "
        "nothing more. What becomes of order 1043?",
        choices=[
            Choice(
                "The provider of the model cancels it",
                "The provider was sent a description of cancel_order. The function itself never "
                "left your program.",
            ),
            Choice(
                "Nothing",
                "The reply is only a message that names a tool. Nothing runs until your code "
                "runs it, which also means that your code can say no.",
                right=True,
            ),
            Choice(
                "The openai library cancels it when the reply arrives",
                "This method sends a request and hands you the reply. It was never given the "
                "function, so it has nothing to run.",
            ),
        ],
    ),
    "keys": Question(
        _misspell_a_key,
        pause_after=3,
        prompt="The function is look_up_order(order_id), and the model wrote the key orderId. "
        "Your code spreads the dict with **. What happens?",
        choices=[
            Choice(
                "Python raises TypeError",
                "A key must match a parameter exactly, unless the function has **kwargs to take "
                "it. The function's body never starts.",
                right=True,
            ),
            Choice(
                "It works, since there is one value and one parameter",
                "That is how arguments match by position. With **, only the names count.",
            ),
            Choice(
                "The function runs, with order_id set to None",
                "Python fills in a missing argument only from a default, and order_id has none.",
            ),
        ],
    ),
}
