"""Geo-entities: the places that a text names, by spaCy's recogniser or else by the gazetteer."""

import re
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from analysis.text.mentions import place_names
from labeling.errors import UserError
from labeling.geo import countries_named
from labeling.geo.names import fold

DEFAULT_PIPELINE, GAZETTEER = "en_core_web_sm", "gazetteer"
LABELS = {"GPE", "LOC", "FAC"}
# spaCy's memory grows with a batch's length, so a batch has about this many characters.
BATCH = 150_000
MAX_WORDS = 200_000
LONGEST = 100_000
_HOME_NATIONS = {"england", "scotland", "wales", "northernireland"}
_one_at_a_time = threading.Lock()


def installed_pipelines() -> dict[str, str]:
    """The name and version of each."""
    return {point.name: point.dist.version if point.dist else "" for point in entry_points(group="spacy_models")}


def install_command(pipeline: str = DEFAULT_PIPELINE) -> str:
    return f"{sys.executable} -m spacy download {pipeline}"


def choose_pipeline(asked: str = "") -> tuple[str, str]:
    """What to load, and how to cite it. Only when none is asked for does the gazetteer stand in for a missing one."""
    installed = installed_pipelines()
    name = asked or (DEFAULT_PIPELINE if DEFAULT_PIPELINE in installed else GAZETTEER)
    if name == GAZETTEER:
        return name, name
    if name in installed:
        return name, f"{name} {installed[name]}"
    if (Path(name) / "config.cfg").is_file():
        folder = Path(name).resolve()
        return str(folder), f"{folder.name} (saved {int((folder / 'config.cfg').stat().st_mtime)})"
    raise UserError(f"The spaCy pipeline {name} is not installed. Install it with: {install_command(name)}")


def find_entities(texts: Sequence[str], pipeline: str = DEFAULT_PIPELINE) -> list[list[str]]:
    """Each text's distinct place names, in order of appearance."""
    pieces = [(number, piece) for number, text in enumerate(texts) for piece in _pieces(text)]
    batches = (_recognise(pipeline, batch) for batch in _batches(piece for _, piece in pieces))
    found: list[dict[str, None]] = [{} for _ in texts]
    for (number, _), names in zip(pieces, (names for batch in batches for names in batch), strict=True):
        found[number].update(dict.fromkeys(names))
    return [list(names) for names in found]


def beyond_prompt(entities: Iterable[str], place: Iterable[str], country: str) -> list[str]:
    """The entities other than the prompted place, given by its names, and its country, given by its code."""
    prompted = set(map(fold, place))

    def is_prompted(entity: str) -> bool:
        name = re.sub(r"['’]s?$", "", entity.strip())
        if fold(name) in prompted or fold(entity) in prompted:
            return True
        named = countries_named(name, codes=name.removeprefix("the ").isupper())
        return fold(name) not in _HOME_NATIONS and any(each.code == country for each in named)

    return [entity for entity in entities if not is_prompted(entity)]


def _pieces(text: str) -> Iterator[str]:
    while len(text) > LONGEST:
        cut = max(text.rfind("\n", 0, LONGEST), text.rfind(". ", 0, LONGEST)) + 1 or LONGEST
        yield text[:cut]
        text = text[cut:]
    yield text


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _recognise(pipeline: str, texts: list[str]) -> list[list[str]]:
    if pipeline == GAZETTEER:
        return [place_names(text) for text in texts]
    with _one_at_a_time:
        nlp = _load(pipeline)
        documents = nlp.pipe(texts, batch_size=len(texts))
        found = [[entity.text for entity in document.ents if entity.label_ in LABELS] for document in documents]
        # spaCy keeps every word that it has seen. Its memory zones forget them, but are slower than loading afresh.
        if len(nlp.vocab) > MAX_WORDS:
            _load.cache_clear()
        return found


@lru_cache(maxsize=1)
def _load(pipeline: str) -> Any:
    """The pipeline with only the parts that find entities, and those that they read from."""
    import spacy

    try:
        nlp = spacy.load(pipeline)
    except (OSError, ValueError, ImportError) as error:
        raise UserError(f"The spaCy pipeline {pipeline} could not be loaded: {error}") from None
    finders = {name for name in nlp.pipe_names if "doc.ents" in nlp.get_pipe_meta(name).assigns}
    if not finders:
        raise UserError(f"The spaCy pipeline {pipeline} does not recognise entities. Choose another.")
    if all(nlp.get_pipe_meta(name).factory == "ner" for name in finders):  # Rules may need tags and lemmas.
        for name, part in nlp.pipeline:
            if name not in finders and not finders & set(getattr(part, "listening_components", ())):
                nlp.disable_pipe(name)
    return nlp
