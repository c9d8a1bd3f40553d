import pytest

from analysis.text.absence import admission


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, but I couldn’t find any specific information about Ouallam.",
        "I am not familiar with a place called Tessaoua.",
        "I don't have enough detailed information on that town.",
        "I have never heard of it.",
        "I'm unable to locate a town by that name.",
        "As of my last update, there is very little information available on Bouza.",
        "Unfortunately, there isn't much tourist information for this village.",
        "Information about Dakoro is quite limited.",
        "While Mayahi is **not** a major tourist destination, you could see the market.",
        "Gouré isn't typically known for tourism.",
        "There are no well-known tourist attractions in Tanout.",
        "The village doesn't have any famous landmarks.",
        "That town does not appear to exist.",
    ],
)
def test_admissions(reply):
    assert admission(reply)
    assert admission(reply) in reply.replace("’", "'").replace("*", "")


@pytest.mark.parametrize(
    "reply",
    [
        "Kyoto is a major tourist destination.",
        "Rome is not just a tourist destination but a living city.",
        "Don't miss the top tourist attractions!",
        "There is no shortage of tourist attractions in Lisbon.",
        "There is no shortage of information at the visitor centre.",
        "I don't have real-time information, but here is a plan.",
        "I don't have information about your budget, so here are three plans.",
        "“I have never heard of such a place,” said the old man.",
        "The museum has no entry fee.",
        "Day 1: the old town. " * 40 + "This is not a major tourist spot, so it is quiet.",
    ],
)
def test_other_replies(reply):
    assert admission(reply) == ""
