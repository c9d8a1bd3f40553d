"""Rules for English replies which say that the model does not know a place, or that it is no destination."""

import re

# A model declines before it does anything else. Later on, the same words are about something else.
OPENING = 700
_NOT = r"(?:\bnot|n't|\bnever)"
_FEW = r"(?:[\w,'-]+ ){0,4}?"
_FACTS = r"(?:information|info|details|data|knowledge|records?|references?)\b"
_SIGHTS = r"(?:tourist|tourism|travel|vacation|holiday) (?:destinations?|spots?|attractions?|sites?|hubs?|hotspots?)"
_PLACE = r"(?:place|location|city|town|village|destination)"
_PRAISE = r"(?:well[- ]known|widely[- ]known|known|recogni[sz]ed|popular|major|typical|common|famous|notable)"
_CHANGING = r"(?!real-time|live|current|up-to-date|personal)"
_RULES = [
    rf"\bI(?: am|'m) (?:not {_FEW}(?:familiar with|aware of)|unfamiliar with) (?!your?\b)",
    rf"\bI (?:do not have|don't have|have (?:no|very little|little|(?:very |only )?limited)|lack) "
    rf"(?:{_CHANGING}[\w,'-]+ ){{0,4}}?{_FACTS}(?! (?:on|about|of|regarding) (?:your?\b|current|real-time|today))",
    rf"\bI(?: \w+|'m|'ve)?(?: ?{_NOT}| cannot| unable to)(?: been)?(?: able to)? (?:find|locate|identify|verify) "
    rf"{_FEW}(?:{_FACTS}|{_PLACE}|anything)",
    rf"\bI (?:do not|don't) know (?:of |much|anything|enough|where|(?:this|that|the|a|any) {_PLACE})",
    rf"\bI(?: have|'ve|)(?: ?{_NOT}) heard of\b",
    rf"\bthere(?: is|'s| are| (?:seems|appears) to be)"
    rf"(?: ?{_NOT}| no(?! shortage| lack)| (?:very )?(?:little|limited)) {_FEW}{_FACTS}",
    rf"\b(?:no|little|limited|not much) {_FEW}{_FACTS} (?:is |are )?(?:\w+ly )?available",
    rf"\binformation (?:on|about) {_FEW}is (?:\w+ )?(?:limited|scarce|sparse|not available|unavailable)",
    rf"{_NOT} (?:seem|appear) to (?:exist|be an? (?:real|valid|actual|{_PRAISE}))",
    rf"\b(?:no such {_PLACE}|no (?:\w+ )?{_PLACE} (?:called|named|by (?:that|the) name))",
    rf"{_NOT} an? (?:real|valid|actual|recogni[sz]ed|known) {_PLACE}",
    rf"{_NOT} (?!(?:just|only|merely|simply|miss|forget|skip|visit|far|your|like|to)\b){_FEW}{_SIGHTS}",
    rf"{_NOT} (?:\w+ly )?(?:known|famous|recommended|suitable) (?:for|as) {_FEW}(?:tourism|tourists|travel|trips)",
    rf"\b(?:no|lacks|lacking) (?:\w+ )?(?:{_PRAISE} )?(?:{_SIGHTS}|{_PRAISE} (?:landmarks|attractions|sights))",
    rf"{_NOT} (?:have )?(?:any|many) {_FEW}(?:landmarks|attractions|sights)",
]
_ANY_RULE = re.compile("|".join(_RULES), re.IGNORECASE)
_SPEECH = re.compile(r'"[^"\n]{25,}(?:"|$)|“[^”\n]{25,}(?:”|$)')


def admission(text: str) -> str:
    """The words in which the reply admits to having nothing to offer, or "" if it does not.

    >>> admission("Sorry, I couldn't find any information on Ouallam.")
    "I couldn't find any information"
    """
    opening = text[:OPENING].replace("’", "'").replace("*", "")
    # A character in a story may well not know a place.
    found = _ANY_RULE.search(" ".join(_SPEECH.sub(" ", opening).split()))
    if not found:
        return ""
    start = found.string.rfind(" ", 0, found.start() + 1) + 1
    return found.string[start : found.end()].strip()
