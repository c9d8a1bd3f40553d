import csv
import io
import zipfile

import pytest

from labeling.geo import REGIONS, countries, resolve, subregions, world_shapes
from labeling.geo.packed import Packed, pack


@pytest.fixture
def world_bank(shared):
    with zipfile.ZipFile(shared("data/geography/API_NY.GDP.PCAP.CD_DS2_en_csv_v2_46.zip")) as archive:
        tables = {name.split("_API")[0][:16]: archive.read(name).decode("utf-8-sig") for name in archive.namelist()}
    data = next(text for name, text in tables.items() if name.startswith("API"))
    names = {row[1]: row[0] for row in csv.reader(io.StringIO(data)) if len(row) > 4}
    rows = csv.DictReader(io.StringIO(tables["Metadata_Country"]))
    return {row["Country Code"]: row | {"Name": names[row["Country Code"]]} for row in rows if row["Region"]}


def test_six_regions_and_22_subregions():
    assert {country.region for country in countries().values() if country.code != "AQ"} == set(REGIONS)
    assert len(subregions()) == 22


def test_regions_differ_from_m49_only_as_documented(shared):
    with shared("data/geography/un_m49.csv").open(encoding="utf-8-sig") as file:
        m49 = {row["ISO-alpha2 Code"]: row for row in csv.DictReader(file)}
    different = {}
    for code in m49.keys() | countries().keys():
        ours, row = countries().get(code), m49.get(code)
        theirs = None
        if row:
            subregion = row["Intermediate Region Name"] or row["Sub-region Name"]
            americas = "North America" if subregion == "Northern America" else "Latin America"
            theirs = (americas if row["Region Name"] == "Americas" else row["Region Name"], subregion)
        if (ours and (ours.region, ours.subregion)) != theirs:
            different[code] = ours and (ours.region, ours.subregion)
    assert different == {"XK": ("Europe", "Southern Europe")}


def test_world_bank_spellings_resolve(world_bank):
    missed = {
        row[column]
        for code, row in world_bank.items()
        for column in ("Name", "TableName", "Country Code")
        if getattr(countries().get(resolve(country=row[column]).country), "alpha3", None) != code
    }
    assert missed == {"Channel Islands", "CHI"}


def test_world_bank_regions_and_income_groups(world_bank):
    ours = {c.alpha3: (c.wb_region, c.income_group) for c in countries().values() if c.wb_region}
    theirs = {code: (row["Region"], row["IncomeGroup"]) for code, row in world_bank.items()}
    assert ours.pop("TWN") == ("East Asia & Pacific", "High income")
    del theirs["CHI"]
    assert ours == theirs


def test_every_name_of_a_country_leads_back_to_it():
    for country in countries().values():
        for name in (country.name, country.code, country.alpha3, *country.other_names):
            found = resolve(country=name)
            assert country.code in (found.country, *(candidate.country for candidate in found.candidates)), name


def test_every_country_can_show_on_a_map():
    ids = {shape["id"] for shape in world_shapes()["objects"]["countries"]["geometries"]}
    assert {"NA", "XK", "TW", "FR", "NO"} <= ids <= countries().keys()
    assert all(abs(c.latitude) <= 90 and abs(c.longitude) <= 180 for c in countries().values())
    assert (round(countries()["SG"].latitude), round(countries()["SG"].longitude)) == (1, 104)


def test_a_packed_table_finds_every_key_across_its_blocks(tmp_path):
    rows = {f"é{number}": str(number) for number in range(2500)}
    pack(tmp_path / "t.zip", {"t": rows})
    packed = Packed(tmp_path / "t.zip")
    assert {key: packed.get("t", key) for key in rows} == rows
    assert [packed.get("t", key) for key in ("", "a", "é", "é25000", "ü")] == [""] * 5
    assert dict(packed.starting("t", "é1")) == {key: value for key, value in rows.items() if key.startswith("é1")}
