from ._bots import incident

exercise = incident(
    hints=[
        "Counting the tool's runs will not do: the broken bot gets that right. Count `requests`.",
        "Give the script more calls than max_turns, and assert the exact number of requests.",
    ],
    why="Requests are what cost money, so the test counts those. It says nothing about "
    "the number of tool runs, because the contract leaves the last reply's calls "
    "open.",
    bugs=[
        (
            "keeps_asking",
            "The limit ends the conversation",
            "At the limit it stops running tools, but goes on making requests.",
        ),
        (
            "one_request_more",
            "The limit is exact",
            "It hands over, but only after one request too many.",
        ),
        (
            "one_request_fewer",
            "The bot does not stop early",
            "It hands over one request too early, whenever max_turns is more than 1.",
        ),
    ],
)
