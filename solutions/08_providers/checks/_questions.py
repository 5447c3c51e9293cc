from dispatchlab.checking import Choice, Question
from dispatchlab.shop import Shop
from dispatchlab.sim import Reply, Simulator, call

_ASKED = {"role": "user", "content": "Where is order 1042?"}
_LOOK_UP = call("look_up_order", {"order_id": "1042"})


def _take_the_first_block() -> object:
    client = Simulator([Reply("Let me check.", [_LOOK_UP])]).anthropic()
    asked = client.messages.create(model="simulated", messages=[_ASKED], max_tokens=1024).content[0]
    return Shop().tools[asked.name](**asked.input)


def _echo_a_dump() -> None:
    client = Simulator([Reply(calls=[_LOOK_UP], reasoning="Look it up."), "Friday."]).openai()
    output = client.responses.create(model="simulated", input=[_ASKED]).output
    result = {"type": "function_call_output", "call_id": output[-1].call_id, "output": "shipped"}
    items = [item.model_dump() for item in output]
    client.responses.create(model="simulated", input=[_ASKED, *items, result])


QUESTIONS = {
    "first_block": Question(
        _take_the_first_block,
        pause_after=4,
        prompt="This time the model says a few words before its call. The code takes "
        "reply.content[0] and looks up its name in the registry. What happens?",
        choices=[
            Choice(
                "The code crashes before any tool runs",
                "The first block is the text, which has no name. Pick blocks by their type, "
                "never by their position.",
                right=True,
            ),
            Choice(
                "The tool runs, because calls are listed first",
                "Blocks are in the order in which the model wrote them.",
            ),
            Choice(
                "The tool runs, because the text is in a field of its own",
                "That is true of Chat Completions. Here text and calls share one list.",
            ),
        ],
    ),
    "model_dump": Question(
        _echo_a_dump,
        pause_after=3,
        prompt="The reply has a reasoning item and a call. The SDK's objects are pydantic models, "
        "so the code echoes item.model_dump() for each, and adds the result. What happens?",
        choices=[
            Choice(
                "It works, since those are the API's own items",
                "Not quite. model_dump() writes every field that the class has, even those that "
                "the API never sent.",
            ),
            Choice(
                "The SDK raises, because it wants its own objects",
                "The SDK takes dicts too, and sends them as they are.",
            ),
            Choice(
                "The API rejects a field that it never sent",
                "model_dump() adds status: null to the reasoning item, and the API refuses it. "
                "A reply with no reasoning would have hidden this bug.",
                right=True,
            ),
        ],
    ),
}
