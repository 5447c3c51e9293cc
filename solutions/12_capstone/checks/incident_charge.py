from ._bots import incident

exercise = incident(
    hints=[
        "Set shop.charge_replies_to_lose = 1, put the same call in the script twice, and "
        "look at shop.charges.",
        "For the second promise, have the model ask for two charges with different "
        "arguments in one conversation.",
    ],
    why="Both tests look at the shop's ledger, which is what the customer's bank sees. "
    "Neither looks at the key itself, so any way of making a good key passes.",
    bugs=[
        (
            "key_is_call_id",
            "A charge that is asked for again is made once",
            "It uses the call's id as the idempotency key.",
        ),
        (
            "key_is_scope",
            "Two different charges are both made",
            "It uses scope alone as the idempotency key, whatever the arguments.",
        ),
        (
            "repeats_first_result",
            "Two different charges are both made",
            "After a conversation's first charge, it answers any other with the first one's "
            "result, and does not make it.",
        ),
    ],
)
