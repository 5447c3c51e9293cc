from dispatchlab import agent
from dispatchlab.checking import Choice, Question
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator, call


def read_log():
    return "No errors. " * 500


def ask_about_the_log():
    client = Simulator([call("read_log"), "The log shows no errors."]).openai()
    messages = [{"role": "user", "content": "Is there anything in the log?"}]
    return agent.run_loop(client, messages, {"read_log": Shop().logged(read_log)})


QUESTIONS = {
    "long_result": Question(
        ask_about_the_log,
        pause_after=5,
        prompt="The tool returned 5,500 characters. How many go into the next request?",
        choices=[
            Choice("The first few hundred", "Nothing on the way cuts a result for you."),
            Choice("All of them", "They also go into every request after that one.", right=True),
        ],
    ),
}
