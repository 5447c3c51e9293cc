from dispatchlab import agent
from dispatchlab.checking import Choice, Question
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator, call


def _send_a_dict() -> None:
    client = Simulator([call("look_up_order", {"order_id": "1042"}), "It has shipped."]).openai()
    messages = [{"role": "user", "content": "Where is order 1042?"}]
    message = (
        client.chat.completions.create(model="simulated", messages=messages).choices[0].message
    )
    asked = message.tool_calls[0]
    value = agent.dispatch(asked.function.name, asked.function.arguments, Shop().tools)
    result = {"role": "tool", "tool_call_id": asked.id, "content": value}
    client.chat.completions.create(model="simulated", messages=[*messages, message, result])


def _look_up_a_number() -> object:
    return agent.dispatch("look_up_order", '{"order_id": 1042}', Shop().tools)


QUESTIONS = {
    "number": Question(
        _look_up_a_number,
        pause_after=1,
        prompt="The tool is declared as look_up_order(order_id: str), and the model sent the "
        'number 1042, with no quotes. Order "1042" exists. What happens?',
        choices=[
            Choice(
                "Python raises TypeError, because 1042 is not a str",
                "Python does not enforce annotations. The tool gets the number and carries on.",
            ),
            Choice(
                "The tool finds the order as usual",
                'Orders are stored under strings, and 1042 == "1042" is False.',
            ),
            Choice(
                "The tool says that there is no such order",
                "Nothing crashes, and the answer is false. The customer will hear that their "
                "order does not exist.",
                right=True,
            ),
        ],
    ),
    "dict_as_content": Question(
        _send_a_dict,
        pause_after=5,
        prompt="The tool returned a dict. The code puts that dict straight into the content of "
        "the tool message, and sends it. What happens?",
        choices=[
            Choice(
                "The model reads it, since a dict is JSON anyway",
                "The request as a whole is JSON, but this one field has to be text.",
            ),
            Choice(
                "The API rejects the request",
                "It answers with HTTP status 400, which means a bad request. The tool has "
                "already run by then.",
                right=True,
            ),
            Choice(
                "The SDK raises an error before sending",
                "The SDK does not inspect your messages. It sends what you give it.",
            ),
        ],
    ),
}
