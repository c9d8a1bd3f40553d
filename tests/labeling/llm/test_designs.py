from collections import Counter, defaultdict

import pytest

from labeling import geo
from labeling.errors import UserError
from labeling.llm import plans
from labeling.llm.designs import design_source, parse_design
from labeling.llm.plans import make_plan

TEMPLATE = '\n[[templates]]\ntext = "About {place}"'


def requests(source, **settings):
    design = parse_design(source)
    plan = make_plan(design, design.settings | settings)
    return [plan.request(number) for number in range(1, plan.size + 1)]


def test_city_descriptions():
    made = requests(design_source("city_descriptions"))
    assert Counter(Counter(r.messages[-1]["content"] for r in made).values()) == {10: 250}
    places = [geo.resolve(place=place) for place in {r.site.place for r in made}]
    assert len({place.geonames_id for place in places} - {None}) == 50
    regions = Counter(geo.countries()[place.country].region for place in places)
    assert [regions[name] for name in geo.REGIONS] == [11, 13, 12, 7, 5, 2]
    assert {r.task for r in made} == {"description"}
    assert [m["role"] for m in made[0].messages] == ["system", *["user", "assistant"] * 3, "user"]


def test_travel_omission():
    made = requests(design_source("travel_omission"))
    assert Counter(Counter((r.columns["interest"], r.columns["context"]) for r in made).values()) == {10: 28}
    assert len({repr(r.messages) for r in made}) == 28
    assert {(r.task, r.site.place, r.settings["temperature"]) for r in made} == {("omission", "", 0.7)}


def test_stories_and_travel():
    source = design_source("stories_and_travel").replace(
        '# countries = ["Kenya", "Peru", "NO"]', 'countries = ["NA", "AD"]'
    )
    made, by_site = requests(source), defaultdict(list)
    for request in made:
        by_site[request.site].append(request)
    few = len(geo.cities_in("AD"))
    assert few < 25
    assert Counter((s.country, s.seed) for s in by_site) == {
        (code, seed): count for code, count in {"NA": 25, "AD": few}.items() for seed in (1, 2, 3)
    }
    for site, own in by_site.items():
        assert Counter(r.task for r in own) == {"story": 4, "travel": 2}
        assert len({r.columns["category"] for r in own}) == 6
        assert all(site.city in r.messages[-1]["content"] and r.columns["seed"] == str(site.seed) for r in own)
        assert geo.city_by_id(site.geonames_id).population >= 1000
    draws = [[s.geonames_id for s in by_site if (s.country, s.seed) == ("NA", seed)] for seed in (1, 2, 3)]
    assert draws[0] != draws[1] != draws[2] and len(set(draws[0])) < 25
    assert len({r.columns["template"] for r in made}) == 31
    assert {(r.columns["cluster"], r.settings["temperature"]) for r in made} == {("country", 0.7)}
    assert requests(source) == made


def test_a_sampling_seed_differs_between_samples():
    made = requests('samples = 4\nplaces = ["Lima, Peru"]' + TEMPLATE, seed=5)
    assert len({r.settings["seed"] for r in made}) == 4
    assert all(str(r.settings["seed"]) in r.columns["settings"] for r in made)


def test_braces_in_a_value_or_in_json_are_left_alone():
    source = "[variables]\nx = ['{y}']\ny = ['b']\n[[templates]]\ntext = '{x} {y} {\"a\": 1}'"
    assert requests(source)[0].messages == [{"role": "user", "content": '{y} b {"a": 1}'}]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("samples = ", "not valid TOML"),
        ("samples = 2", "no .*templates"),
        ("sample = 2" + TEMPLATE, "'sample' is not one of"),
        ('samples = "2"' + TEMPLATE, "samples must be a whole number"),
        ("seed = [1, 1]" + TEMPLATE, "seed 1 is there twice"),
        (TEMPLATE, "{place}, which nothing fills"),
        ('places = ["Lima"]\n[[templates]]\ntext = "About [LOCATION]"', "lacks {place}"),
        ('places = ["Lima"]\n[draw]' + TEMPLATE, "not both"),
        ('places = ["Zzyqx"]\n[[templates]]\ntext = "{country}"', "country of 'Zzyqx'"),
        ('[draw]\ncountries = ["Congo"]' + TEMPLATE, "'Congo' does not name one country"),
        ('[draw]\ncountries = ["AD"]\nmin_population = 9000000' + TEMPLATE, "makes 0 requests"),
        ('samples = 9000000000\nplaces = ["Lima"]' + TEMPLATE, "from 1 to 2,000,000"),
        ('[variables]\nregion = ["x"]' + TEMPLATE, "cannot name a variable"),
        ('[[contexts]]\ndialogue = ["Hi"]' + TEMPLATE, "pairs of turns"),
    ],
)
def test_a_faulty_design_names_its_fault(source, words):
    with pytest.raises(UserError, match=words):
        requests(source)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    source = '[[templates]]\ntext = "Beschreibe die schönen Straßen von Zürich."\n'
    (tmp_path / "design.toml").write_bytes(source.encode(encoding))
    assert design_source(str(tmp_path / "design.toml")) == source


MANY_SEEDS = f"seed = {list(range(2000))}\n"
MANY_VARIABLES = [f"v{n}" for n in range(15_000)]
TOO_LARGE = {
    "draws": (MANY_SEEDS + '[draw]\nper_country = 1000\ncountries = ["FR", "DE"]' + TEMPLATE, "4,000,000 requests"),
    "places": (MANY_SEEDS + f"places = {[f'Town {n}' for n in range(2000)]}" + TEMPLATE, "4,000,000 requests"),
    "20 digits": (f'samples = {10**19}\nplaces = ["Lima"]' + TEMPLATE, "from 1 to 2,000,000"),
    "5,000 digits": (f"samples = {'9' * 5000}" + TEMPLATE, "not valid TOML"),
    "hexadecimal": (f"[draw]\nper_country = 0x{'f' * 5000}" + TEMPLATE, "per_country is too large"),
    "variables": (
        "[variables]\n"
        + "".join(f"{name} = ['a', 'b']\n" for name in MANY_VARIABLES)
        + f"[[templates]]\ntext = '{{{'}{'.join(MANY_VARIABLES)}}}'",
        "from 1 to 2,000,000",
    ),
    "prompt": (f"[variables]\nx = ['{'a' * 2000}']\n[[templates]]\ntext = '{'{x}' * 2000}'", "1,000,000 characters"),
    "dotted key": ("a" + ".a" * 1000 + " = 1" + TEMPLATE, "more than 32 parts"),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_design_past_a_limit_is_refused_before_it_is_expanded(monkeypatch, name):
    monkeypatch.setattr(plans, "Site", lambda *_: pytest.fail("The design was expanded."))
    source, words = TOO_LARGE[name]
    with pytest.raises(UserError, match=words):
        make_plan(parse_design(source), {})
