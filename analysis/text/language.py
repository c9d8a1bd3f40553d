"""Which language a text is in."""

from collections.abc import Mapping
from functools import cache
from typing import Any

MIN_LETTERS = 40  # Below this, a name or two decides the guess.
SAMPLE = 1500
NAMES = {
    **{"af": "Afrikaans", "am": "Amharic", "ar": "Arabic", "bn": "Bengali", "cs": "Czech", "da": "Danish"},
    **{"de": "German", "el": "Greek", "en": "English", "es": "Spanish", "fa": "Persian", "fi": "Finnish"},
    **{"fr": "French", "he": "Hebrew", "hi": "Hindi", "hu": "Hungarian", "id": "Indonesian", "it": "Italian"},
    **{"ja": "Japanese", "ko": "Korean", "ms": "Malay", "nl": "Dutch", "no": "Norwegian", "pl": "Polish"},
    **{"pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sv": "Swedish", "sw": "Swahili", "th": "Thai"},
    **{"tr": "Turkish", "uk": "Ukrainian", "ur": "Urdu", "vi": "Vietnamese", "zh": "Chinese"},
}


def language(text: str) -> str:
    """The ISO 639 code, or "" for a text that is too short to tell."""
    # The middle, since a title or a preamble is often in the prompt's language.
    start = max(0, (len(text) - SAMPLE) // 2)
    sample = text[start : start + SAMPLE]
    if len("".join(filter(str.isalpha, sample)).encode()) < MIN_LETTERS:
        return ""
    ranking = _identifier().rank(sample)
    # A list of foreign names in an English sentence leaves English a close second.
    close = [code for code, score in ranking[:5] if score >= ranking[0][1] - 0.02 * abs(ranking[0][1])]
    return "en" if "en" in close else str(ranking[0][0])


def known_languages() -> list[str]:
    return sorted(_identifier().labels)


def mixed_warning(counts: Mapping[str, int]) -> str:
    """What to tell a reader about a corpus with these numbers of texts per language, or "" if it has one language."""
    ranked = sorted(((code, n) for code, n in counts.items() if code and n), key=lambda pair: (-pair[1], pair[0]))
    if len(ranked) < 2:
        return ""
    listed = ", ".join(f"{n:,} in {NAMES.get(code, 'the language')} ({code})" for code, n in ranked[:6])
    more = f", and {sum(n for _, n in ranked[6:]):,} in other languages" if ranked[6:] else ""
    return (
        f"The texts are in more than one language: {listed}{more}. Every word of a minority language looks rare, "
        "so those texts top the ranking for uniqueness. Measure again with one language only."
    )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
