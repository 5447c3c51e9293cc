from dispatchlab import agent
from dispatchlab.checking import Choice, Question
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator, call


def _lose_a_reply() -> str:
    shop = Shop()
    shop.charge_replies_to_lose = 1
    charge = call("charge_card", {"order_id": "1043", "amount_cents": 12000})
    client = Simulator([charge, charge, "You have been charged once."]).openai()
    messages = [{"role": "user", "content": "Please take the payment for order 1043."}]
    answer = agent.run_loop(client, messages, {"charge_card": shop.charge_card})
    return f"{answer} (shop.charges holds {len(shop.charges)}.)"


def _call_a_hidden_tool() -> object:
    shop = Shop()
    client = Simulator([call("cancel_order", {"order_id": "1044"})]).openai()
    reply = client.chat.completions.create(
        model="simulated",
        messages=[{"role": "user", "content": "Summarise the open tickets."}],
        tools=agent.tool_definitions({"search_tickets": shop.search_tickets}),
    )
    return agent.run_call(reply.choices[0].message.tool_calls[0], shop.tools)["content"]


QUESTIONS = {
    "lost_reply": Question(
        _lose_a_reply,
        pause_after=5,
        prompt="The payment service took the money, but its reply was lost. The model is told "
        "of a timeout, and asks again for the same order and amount. What happens?",
        choices=[
            Choice(
                "The timeout undid the first charge, so there is one",
                "A timeout means only that you stopped waiting. It undoes nothing.",
            ),
            Choice(
                "The service sees the same arguments, and skips the second",
                "It cannot tell a repeat from a second purchase unless you say which it is.",
            ),
            Choice(
                "The customer is charged twice",
                "The model saw one failure and one success, so it reports one charge. Only the "
                "shop's state shows both.",
                right=True,
            ),
        ],
    ),
    "hidden_tool": Question(
        _call_a_hidden_tool,
        pause_after=3,
        prompt="The request offered only search_tickets, but the model has named cancel_order. "
        "The code dispatches from shop.tools, as it always has. What happens?",
        choices=[
            Choice(
                "The SDK drops the call, since that tool was not offered",
                "The SDK does not compare the reply with your request. It hands you what came.",
            ),
            Choice(
                "The order is cancelled",
                "The request's tools tell the model what it may ask for. The registry decides "
                "what can run.",
                right=True,
            ),
            Choice(
                "The dispatcher refuses an unknown name",
                "The dispatcher never saw the request. The name is in its registry.",
            ),
        ],
    ),
}
