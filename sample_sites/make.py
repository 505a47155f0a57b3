"""Simulate the sample project: `python sample_sites/make.py [FOLDER]`. Nothing in it is real."""

import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from numpy.random import Generator

SEED = 1982

TRENCH = shapely.Polygon(
    [
        (100, 200), (114, 200), (114, 202), (122, 202), (122, 210), (117, 210), (117, 214),
        (110, 214), (110, 211), (107, 211), (107, 213), (100, 213),
    ]
)  # fmt: skip
#: The kinds of find in each material.
FIND_TYPES = {
    "flint": {"flake": 0.62, "blade": 0.2, "core": 0.08, "scraper": 0.1},
    "bone": {"fragment": 0.7, "long bone": 0.22, "awl": 0.08},
    "pottery": {"body sherd": 0.76, "rim sherd": 0.17, "base sherd": 0.07},
    "ground stone": {"quern fragment": 0.6, "hammerstone": 0.4},
}
#: Finds, center, spread along x and y (m), share of each material, and mean age (years BP).
AREAS = {
    "knapping floor": (105, (103.6, 203.4), (0.95, 0.8), (0.86, 0.05, 0.03, 0.06), 5450),
    "hearth": (85, (111.6, 205.2), (0.8, 0.85), (0.16, 0.42, 0.36, 0.06), 5420),
    "midden": (70, (118.9, 206.6), (0.8, 1.05), (0.12, 0.62, 0.22, 0.04), 5180),
    "grinding area": (55, (103.7, 210.2), (0.85, 0.7), (0.1, 0.06, 0.34, 0.5), 5200),
}
BACKGROUND = (45, (0.36, 0.28, 0.26, 0.1), 5320)

#: The years (CE) in which each ware was made.
WARES = {
    "plain gray": (600, 950),
    "neckbanded": (800, 1000),
    "corrugated": (950, 1250),
    "black-on-white": (900, 1200),
    "black-on-red": (1050, 1300),
    "polychrome": (1200, 1400),
    "glazed": (1275, 1400),
}
#: Sites, their middle (longitude, latitude), their elevation (m) and the share of each ware.
SITE_GROUPS = {
    "upland": (23, (-108.42, 34.62), 2240, (0.56, 0.27, 0.06, 0.09, 0.02, 0, 0)),
    "terrace": (20, (-108.31, 34.55), 2110, (0.07, 0.03, 0.46, 0.33, 0.09, 0.02, 0)),
    "river": (17, (-108.19, 34.50), 2010, (0.02, 0, 0.12, 0.04, 0.24, 0.36, 0.22)),
}
FORMS = {"jar": 0.55, "bowl": 0.39, "ladle": 0.06}

#: Points, median length, width and thickness (mm), and mean age (years BP).
POINT_TYPES = {
    "arrow": (60, (24, 13.5, 3.2), 900),
    "dart": (50, (43, 27, 5.8), 2900),
    "lance": (40, (78, 21.5, 7.4), 8600),
}
#: Each trait's states, and their shares in each of the types above.
POINT_TRAITS = {
    "base": (
        ("concave", "convex", "straight"),
        ((0.8, 0.05, 0.15), (0.05, 0.8, 0.15), (0.15, 0.05, 0.8)),
    ),
    "notch": (
        ("side", "corner", "unnotched"),
        ((0.85, 0.1, 0.05), (0.1, 0.88, 0.02), (0.03, 0.02, 0.95)),
    ),
    "material": (
        ("obsidian", "chert", "quartzite"),
        ((0.6, 0.35, 0.05), (0.15, 0.65, 0.2), (0.05, 0.45, 0.5)),
    ),
}

TAXA = ("Betula", "Pinus", "Corylus", "Quercus", "Alnus", "Poaceae", "Artemisia", "Cerealia")
#: From the top down: levels, and the share of each taxon.
ZONES = {
    "farmland": (9, (0.08, 0.04, 0.1, 0.12, 0.1, 0.42, 0.04, 0.1)),
    "oak forest": (13, (0.07, 0.05, 0.2, 0.38, 0.25, 0.045, 0.004, 0.001)),
    "pine and hazel": (10, (0.17, 0.42, 0.3, 0.04, 0.01, 0.05, 0.01, 0)),
    "steppe": (8, (0.24, 0.08, 0.005, 0, 0, 0.4, 0.275, 0)),
}


#: By layer: each heap's finds and middle, the scattered finds, and the share of bone outside and
#: inside the first heap.
SHELTER = {
    1: (((60, (22, 42)), (45, (26, 43.5))), 25, (0.25, 0.85)),
    2: (((50, (21.6, 43.6)), (45, (24, 41.3)), (40, (26.6, 43))), 30, (0.3, 0.8)),
    3: ((), 110, (0.4, 0.4)),
    4: ((), 5, (0.4, 0.4)),
}
#: Sherds in the richest square, its place, and the spread in metres.
FARMS = {
    "villa": (60, (1060, 2105), 15),
    "farm": (30, (1185, 2045), 11),
    "kiln": (35, (1175, 2125), 8),
}
RADIOCARBON_AGES = {"upland": 1230, "terrace": 940, "river": 660}


def pick(random: Generator, shares: dict[str, float]) -> str:
    return random.choice(list(shares), p=list(shares.values()))


def vary(random: Generator, shares: tuple[float, ...], likeness: float) -> np.ndarray:
    """Shares near the given ones, as two assemblages of one kind are."""
    return random.dirichlet(np.array(shares) * likeness + 0.02)


def numbered(table: pd.DataFrame, random: Generator, name: str, pattern: str) -> pd.DataFrame:
    """Shuffle the rows, so that their order gives nothing away, and number them."""
    table = table.iloc[random.permutation(len(table))].reset_index(drop=True)
    table.insert(0, name, [pattern.format(number + 1) for number in table.index])
    return table


def excavation(random: Generator) -> pd.DataFrame:
    def in_trench(candidates: np.ndarray, count: int) -> np.ndarray:
        return candidates[shapely.contains_xy(TRENCH.buffer(-0.01), *candidates.T)][:count]

    patches = [
        (name, in_trench(random.normal(center, spread, (2 * count, 2)), count), mix, age)
        for name, (count, center, spread, mix, age) in AREAS.items()
    ]
    count, mix, age = BACKGROUND
    scatter = random.uniform(TRENCH.bounds[:2], TRENCH.bounds[2:], (3 * count, 2))
    patches.append(("background", in_trench(scatter, count), mix, age))
    rows = []
    for name, places, mix, mean_age in patches:
        for x, y in places:
            material = random.choice(list(FIND_TYPES), p=mix)
            age = round(random.normal(mean_age, 90), -1)
            z = 48.6 - 0.012 * (x - 100) - (age - 5000) / 1500 + random.normal(0, 0.03)
            rows.append((x, y, z, material, pick(random, FIND_TYPES[material]), int(age), name))
    columns = ["x", "y", "z", "material", "type", "age", "planted_area"]
    return numbered(pd.DataFrame(rows, columns=columns).round(2), random, "find_id", "F{:03}")


def survey_sites(random: Generator) -> gpd.GeoDataFrame:
    rows = [
        (round(random.normal(height, 45)), round(random.lognormal(-0.7, 0.6), 2), name, *place)
        for name, (count, middle, height, _) in SITE_GROUPS.items()
        for place in random.normal(middle, (0.038, 0.028), (count, 2)).round(5)
    ]
    table = pd.DataFrame(rows, columns=["elevation", "area_ha", "planted_group", "lon", "lat"])
    table = numbered(table, random, "site", "S{:02}")
    points = gpd.points_from_xy(table.pop("lon"), table.pop("lat"), crs=4326)
    return gpd.GeoDataFrame(table, geometry=points)


def survey_artifacts(random: Generator, sites: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for site in sites.itertuples():
        shares = vary(random, SITE_GROUPS[site.planted_group][3], 90)
        for ware in random.choice(list(WARES), 18 + random.poisson(35 * site.area_ha), p=shares):
            weight = round(random.lognormal(2.1, 0.6), 1)
            rows.append((site.site, ware, pick(random, FORMS), weight, *WARES[ware]))
    table = pd.DataFrame(rows, columns=["site", "ware", "form", "weight", "date_from", "date_to"])
    table.insert(0, "artifact_id", [f"A{number + 1:04}" for number in table.index])
    return table


def projectile_points(random: Generator) -> pd.DataFrame:
    parts = []
    for position, (name, (count, medians, age)) in enumerate(POINT_TYPES.items()):
        sizes = medians * random.lognormal(0, 0.06, (count, 1))
        sizes *= random.lognormal(0, (0.09, 0.07, 0.08), (count, 3))
        part = pd.DataFrame(sizes, columns=["Length", "Width", "Thickness"]).round(1)
        # A point fills about two fifths of its bounding box, at 2.5 g per cubic centimetre.
        part["Weight"] = (sizes.prod(axis=1) / 1000 * random.lognormal(0, 0.07, count)).round(1)
        for trait, (states, shares) in POINT_TRAITS.items():
            part[trait] = random.choice(states, count, p=shares[position])
        part["age"] = (age * random.lognormal(0, 0.16, count)).round(-1)
        parts.append(part.assign(planted_type=name))
    table = numbered(pd.concat(parts), random, "point_id", "P{:03}").astype({"age": "Int64"})
    for columns, gaps in (["Length", "Weight"], 6), (["base"], 5), (["age"], 14):
        table.loc[random.choice(len(table), gaps, replace=False), columns] = None
    return table


def pollen_core(random: Generator) -> pd.DataFrame:
    rows = [
        (*random.multinomial(random.integers(300, 520), vary(random, shares, 160)), name)
        for name, (levels, shares) in ZONES.items()
        for _ in range(levels)
    ]
    table = pd.DataFrame(rows, columns=[*TAXA, "planted_zone"])
    table.insert(0, "depth", 10 + 8 * table.index)
    return table


def rockshelter(random: Generator) -> pd.DataFrame:
    rows = []
    for layer, (heaps, scattered, shares) in SHELTER.items():
        places = [random.normal(middle, 0.3, (count, 2)) for count, middle in heaps]
        places = np.vstack([*places, random.uniform((20, 40), (28, 45), (scattered, 2))])
        # Bones gather in the first heap, and the river that left layer 3 turned its finds.
        for number, (x, y) in enumerate(places):
            is_first = bool(heaps) and number < heaps[0][0]
            material = "bone" if random.random() < shares[is_first] else "flint"
            bearing = np.degrees(random.vonmises(-0.2, 4 if layer == 3 else 0)) % 360
            rows.append((layer, x, y, material, int(bearing), len(heaps)))
    columns = ["layer", "x", "y", "material", "bearing", "planted_heaps"]
    return numbered(pd.DataFrame(rows, columns=columns).round(2), random, "find_id", "R{:03}")


def fieldwalking(random: Generator) -> pd.DataFrame:
    x, y = 10 * np.mgrid[:24, :16].reshape(2, -1) + [[1005], [2005]]
    heaps = {
        name: peak * np.exp(-((x - east) ** 2 + (y - north) ** 2) / (2 * spread**2))
        for name, (peak, (east, north), spread) in FARMS.items()
    }
    table = pd.DataFrame(heaps).assign(background=1.2)
    sherds = random.poisson(table.sum(axis=1) * random.gamma(8, 1 / 8, len(table)))
    squares = [f"Q{number:03}" for number in range(1, len(x) + 1)]
    columns = {"square_id": squares, "x": x, "y": y, "sherds": sherds}
    return pd.DataFrame({**columns, "planted_scatter": table.idxmax(axis=1)})


def survey_dates(random: Generator, sites: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for site in sites.iloc[::2].itertuples():
        age = random.normal(RADIOCARBON_AGES[site.planted_group], 45)
        for error in random.choice([20, 25, 30, 40], 1 + random.geometric(0.3)):
            rows.append((site.site, 5 * round(random.normal(age, np.hypot(error, 20)) / 5), error))
    table = pd.DataFrame(rows, columns=["site", "c14_age", "c14_error"])
    table.insert(0, "date_id", [f"SIM-{number + 1:03}" for number in table.index])
    return table


def make(folder: Path) -> None:
    finds, places, sherds, points, pollen, cave, field, dates = np.random.default_rng(SEED).spawn(8)
    sites = survey_sites(places)
    tables = {
        "excavation_finds": excavation(finds),
        "survey_artifacts": survey_artifacts(sherds, sites),
        "projectile_points": projectile_points(points),
        "pollen_core": pollen_core(pollen),
        "rockshelter_finds": rockshelter(cave),
        "fieldwalking_squares": fieldwalking(field),
        "survey_dates": survey_dates(dates, sites),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
    about = {"RFC7946": "YES", "DESCRIPTION": "Simulated sites. None is real."}
    sites.to_file(folder / "survey_sites.geojson", layer_options=about)
    trench = folder / "excavation_trench.gpkg"
    trench.unlink(missing_ok=True)
    pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": "2026-01-01T00:00:00.000Z"})
    gpd.GeoDataFrame({"name": ["Simulated trench"]}, geometry=[TRENCH]).to_file(
        trench,
        layer="trench",
        dataset_options={"VERSION": "1.2"},
        layer_options={"SPATIAL_INDEX": "NO"},
    )


if __name__ == "__main__":
    make(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
