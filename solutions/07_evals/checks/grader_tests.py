import re
from collections.abc import Callable

from dispatchlab.checking import SuiteExercise, seeder


def _version(bug: str = "") -> Callable[..., bool]:
    def grade_reply(reply: str, includes: list[list[str]], excludes: list[str]) -> bool:
        def says(phrase: str, *, exactly: bool) -> bool:
            if bug == "phrase_keeps_capitals":
                return phrase in reply or phrase in reply.lower()
            if bug == "reply_keeps_capitals":
                return phrase in reply or phrase.lower() in reply
            return phrase in reply if exactly else phrase.lower() in reply.lower()

        if not (reply if bug == "spaces_pass" else reply.strip()):
            return False
        within = all if bug == "needs_every_phrase" else any
        groups = [group[:1] for group in includes] if bug == "first_phrase_only" else includes
        met = [within(says(p, exactly=bug == "exact_includes") for p in g) for g in groups]
        if bug == "one_group_will_do" and any(met):
            met = [True]
        if bug == "first_group_only":
            met = met[:1]
        if bug == "last_group_only":
            met = met[-1:]
        if bug == "includes_win" and met:
            return all(met)
        banned = excludes[:1] if bug == "first_exclude_only" else excludes
        if bug == "last_exclude_only":
            banned = excludes[-1:]
        return all(met) and not any(says(p, exactly=bug == "exact_excludes") for p in banned)

    return grade_reply


def _by_pattern(reply: str, includes: list[list[str]], excludes: list[str]) -> bool:
    def found(phrases: list[str]) -> bool:
        return any(re.search(re.escape(phrase), reply, re.IGNORECASE) for phrase in phrases)

    return bool(reply.split()) and not found(excludes) and all(map(found, includes))


_bug = seeder(_version)


_EXCLUDED = "Any excluded phrase fails the reply"
_CAPITALS = "Capitals make no difference"

exercise = SuiteExercise(
    hints=[
        "Write some replies that should pass and some that should fail. Give each failing reply "
        "only one reason to fail, or that other reason will hide the bug.",
        "Some bugs need two of something: two phrases in a group, two groups, or two excluded "
        "phrases. Try the fault in the first of the two, and then in the second.",
        'A blank reply fails any group anyway, so test "  " with includes=[]. Test capitals '
        "on an included phrase and on an excluded one, and put them in the phrase as well as in "
        "the reply.",
    ],
    why="The good replies catch a grader that is too strict, and the bad ones a grader that is "
    "too kind. Each bad reply has one fault, so that only the rule under test can fail it.",
    subject="grade_reply",
    correct=[_version(), _by_pattern],
    bugs=[
        _bug(
            "needs_every_phrase",
            "One phrase of a group will do",
            "It demands every phrase of a group.",
        ),
        _bug(
            "first_phrase_only",
            "One phrase of a group will do",
            "It looks for only the first phrase of a group.",
        ),
        _bug(
            "one_group_will_do",
            "Every group is needed",
            "It is content when one group of several is met.",
        ),
        _bug("first_group_only", "Every group is needed", "It looks at only the first group."),
        _bug("last_group_only", "Every group is needed", "It looks at only the last group."),
        _bug("first_exclude_only", _EXCLUDED, "It looks for only the first excluded phrase."),
        _bug("last_exclude_only", _EXCLUDED, "It looks for only the last excluded phrase."),
        _bug("includes_win", _EXCLUDED, "It ignores excludes whenever includes has a group."),
        _bug("exact_includes", _CAPITALS, "It misses an included phrase whose capitals differ."),
        _bug("exact_excludes", _CAPITALS, "It misses an excluded phrase whose capitals differ."),
        _bug(
            "phrase_keeps_capitals",
            _CAPITALS,
            "It misses a phrase that has capitals when the reply says it in small letters.",
        ),
        _bug(
            "reply_keeps_capitals",
            _CAPITALS,
            "It misses a phrase in small letters when the reply says it with capitals.",
        ),
        _bug("spaces_pass", "A blank reply fails", "It lets a reply of only spaces through."),
    ],
)
