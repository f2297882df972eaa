"""Sites with exclusion zones, and the fence files of ground stations."""

import json
import math

import pytest

from mavevo import InputError
from mavevo.settings import Place
from mavevo.vehicles.site import Origin, load_site, parse_site
from support import save

HOME = 50.0, -4.0, 35.0
ORIGIN = dict(zip(Origin._fields, HOME, strict=True))
# An L-shaped field, with a notch in its north-east.
BOUNDARY = [
    (49.99, -4.01),
    (49.99, -3.99),
    (50.002, -3.99),
    (50.002, -3.998),
    (50.01, -3.998),
    (50.01, -4.01),
]
ZONE = [(49.994, -4.006), (49.994, -4.004), (49.996, -4.005)]
CIRCLE_CENTRE, CIRCLE_RADIUS = (49.995, -3.995), 40
SQUARE = [{"x": x, "y": y} for x, y in [(0, 0), (100, 0), (100, 100), (0, 100)]]


def format_plan(boundary=BOUNDARY, **changes):
    def make_waypoint(number, frame, *position):
        return {
            "type": "SimpleItem",
            "command": 16,
            "doJumpId": number,
            "frame": frame,
            "params": [0, 0, 0, None, *position],
        }

    plan = {
        "fileType": "Plan",
        "version": 1,
        "geoFence": {
            "version": 2,
            "polygons": [
                {"inclusion": False, "polygon": ZONE, "version": 1},
                {"inclusion": True, "polygon": boundary, "version": 1},
            ],
            "circles": [
                {"inclusion": False, "circle": {"center": CIRCLE_CENTRE, "radius": CIRCLE_RADIUS}}
            ],
        },
        "mission": {
            "plannedHomePosition": HOME,
            "items": [
                {"type": "SimpleItem", "command": 22, "frame": 3, "params": [0] * 7},
                make_waypoint(2, 3, 50.001, -4.0, 60),
                make_waypoint(3, 0, 50.0, -4.001, 105),
                make_waypoint(4, 3, *CIRCLE_CENTRE, 60),
                make_waypoint(5, 10, 50.0, -4.002, 60),
                {"type": "ComplexItem", "complexItemType": "survey"},
            ],
        },
    }
    return json.dumps(plan | changes, indent=4)


def format_waypoints(boundary=BOUNDARY):
    rows = [(16, 0, *HOME), (5000, 0, 50.0, -4.0, 0)]
    rows += [(5001, len(boundary), *vertex, 0) for vertex in boundary]
    rows += [(5002, len(ZONE), *vertex, 0) for vertex in ZONE]
    rows += [(5004, CIRCLE_RADIUS, *CIRCLE_CENTRE, 0)]
    return "QGC WPL 110\n" + "".join(
        f"{index}\t0\t0\t{command}\t{param1:.8f}\t0\t0\t0\t{latitude}\t{longitude}\t{altitude}\t1\n"
        for index, (command, param1, latitude, longitude, altitude) in enumerate(rows)
    )


def format_polygon(vertices=BOUNDARY):
    return "#saved by Mission Planner 1.3.82\n" + "".join(f"{a} {b}\n" for a, b in vertices)


def format_legacy_fence(vertices=BOUNDARY):
    return format_polygon([HOME[:2], *vertices])


FORMATTERS = {
    "plan": format_plan,
    "waypoints": format_waypoints,
    "poly": format_polygon,
    "fen": format_legacy_fence,
}


def load_fence_file(directory, suffix, text, encoding="utf-8"):
    (directory / f"Field.{suffix}").write_bytes(text.encode(encoding))
    document = {"origin": ORIGIN, "fence": {"file": f"Field.{suffix}", "floor": 30, "ceiling": 110}}
    return load_site(save(document, directory / "site.yaml"))


@pytest.mark.parametrize("suffix", FORMATTERS)
def test_every_format_gives_the_drawn_fence_however_it_was_saved(suffix, tmp_path):
    site, locate = load_fence_file(tmp_path, suffix, FORMATTERS[suffix]()), Origin(*HOME).locate
    assert {*site.fence.corners} == {locate(*vertex) for vertex in BOUNDARY}
    assert site.fence.holds((0, 0, 50))
    assert not site.fence.holds((*locate(50.005, -3.995), 50))
    has_zones = suffix in ("plan", "waypoints")
    assert site.fence.holds((*locate(49.995, -4.005), 50)) != has_zones
    assert site.fence.holds((*locate(*CIRCLE_CENTRE), 50)) != has_zones
    assert parse_site(json.loads(json.dumps(site.document())), Place("bag")) == site

    clockwise = [*BOUNDARY[2::-1], *BOUNDARY[:2:-1]]
    text = FORMATTERS[suffix]([*clockwise, clockwise[-1], clockwise[0]])
    assert (
        load_fence_file(tmp_path, suffix.upper(), f"{text}\n".replace("\n", "\r\n"), "utf-8-sig")
        == site
    )


@pytest.mark.parametrize("change", [{".": ","}, {" ": ", "}, {" ": ","}, {" ": "\t"}], ids=str)
def test_a_polygon_may_have_other_separators(change, tmp_path):
    expected = load_fence_file(tmp_path, "poly", format_polygon())
    text = format_polygon().translate(str.maketrans(change))
    assert load_fence_file(tmp_path, "poly", text) == expected


@pytest.mark.parametrize("suffix", ["plan", "waypoints"])
def test_a_file_with_a_home_position_is_a_site(suffix, tmp_path):
    expected = load_fence_file(tmp_path, suffix, FORMATTERS[suffix]())
    site = load_site(f"{tmp_path}/Field.{suffix},floor=30,ceiling=110")
    assert (site.origin, site.fence, site.frame) == (HOME, expected.fence, "map")
    assert load_site(tmp_path / f"Field.{suffix}").fence.heights is None


def test_a_plans_waypoints_inside_the_fence_become_goals(tmp_path):
    goals = load_fence_file(tmp_path, "plan", format_plan()).goals
    assert goals == {
        "wp2": pytest.approx((0, 111.2, 60), abs=0.1),
        "wp3": pytest.approx((-71.7, 0, 70), abs=0.1),
    }


def test_a_polygon_file_can_be_an_exclusion_zone(tmp_path):
    (tmp_path / "Barn.poly").write_text(format_polygon(ZONE))
    fence = {"center": {"x": 0, "y": 0}, "radius": 900, "exclusions": [{"file": "Barn.poly"}]}
    (zone,) = load_site(
        save({"origin": ORIGIN, "fence": fence}, tmp_path / "site.yaml")
    ).fence.exclusions
    assert {*zone} == {Origin(*HOME).locate(*vertex) for vertex in ZONE}


def test_circles_are_approximated_on_the_safe_side():
    centre = {"x": 0, "y": 0}
    values = {"center": centre, "radius": 100, "exclusions": [{"center": centre, "radius": 50}]}
    fence = parse_site({"fence": values}, Place("site")).fence
    for angle in map(math.radians, range(0, 360, 3)):
        radii = 49.99, 51, 98, 100.01
        is_inside = [fence.holds((r * math.cos(angle), r * math.sin(angle), 0)) for r in radii]
        assert is_inside == [False, True, True, False]


def test_only_a_site_that_needs_version_2_is_stored_as_that():
    convex, concave = SQUARE, [*SQUARE, {"x": 50, "y": 50}]
    sites = (parse_site({"fence": {"corners": c}}, Place("site")) for c in (convex, concave))
    assert [site.document()["version"] for site in sites] == [1, 2]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.plan", format_plan()[:200], r"a.plan: .*line \d+"),
        ("a.plan", format_plan(geoFence={"version": 2}), "has 0 inclusion polygons"),
        ("a.plan", format_plan().replace("false", "true"), "has 3 inclusion polygons"),
        ("a.plan", format_plan(version=2), "version: 2 needs a newer mavevo"),
        (
            "a.plan",
            format_plan().replace('"radius": 40', '"radius": -1'),
            "circles.0.circle.radius: -1",
        ),
        ("a.plan", format_plan([*BOUNDARY, (95, 0)]), r"polygons.1.polygon.6.latitude: 95"),
        ("a.plan", format_plan([*BOUNDARY, (-4, 50)]), r"polygon.6: -4.0, 50.0 is more than 20 km"),
        (
            "a.plan",
            format_plan([BOUNDARY[i] for i in (0, 2, 1, 4)]),
            "polygons.1: the edges .* cross",
        ),
        ("a.plan,floor=30", format_plan(), "ceiling: missing"),
        ("a.plan,flor=30", format_plan(), "did you mean 'floor'"),
        ("a.plan,floor=low,ceiling=9", format_plan(), "floor: expected a number, found 'low'"),
        ("a.yaml,floor=30", "fence: {}", "'floor=30' has no effect"),
        ("a.waypoints", format_polygon(), "line 2: expected 'QGC WPL 110'"),
        (
            "a.waypoints",
            format_waypoints().replace("\t5000", "\t22"),
            "line 3: command: 22 is not a fence",
        ),
        (
            "a.waypoints",
            format_waypoints().replace("\t6.0", "\t7.0"),
            "line 4: param1: is 7, but .* 6",
        ),
        (
            "a.waypoints",
            format_waypoints().replace("50.0\t-4.0\t35", "0\t0\t0"),
            "need the `origin`",
        ),
        ("a.poly", format_polygon(), "line 2: .* need the `origin`"),
        ("a.poly", "50 nan", "line 1: expected 2 finite numbers, found '50 nan'"),
        ("a.poly", "", "has 0 corners"),
        ("a.fen", format_polygon([*BOUNDARY, BOUNDARY[0]]), "line 2: must be the return point"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_is_refused_with_its_name_and_cause(name, text, message, tmp_path):
    path = tmp_path / name.partition(",")[0]
    path.write_text(text)
    with pytest.raises(InputError, match=message) as error:
        load_site(tmp_path / name)
    assert str(path) in str(error.value)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"radius": 5}, "fence: needs `corners`, or .* found corners, radius"),
        ({"exclusions": [{"file": "none.poly"}]}, "exclusions.0.file: .*none.poly is not a file"),
        ({"exclusions": [{"file": "a.kml"}]}, "'a.kml' must end in one of .plan"),
        ({"exclusions": [{"corners": SQUARE}] * 17}, "the most allowed is 16"),
        ({"exclusions": [{"center": SQUARE[0], "radius": 1}] * 13}, "has 212 corners"),
        (
            {"exclusions": [{"center": SQUARE[0], "radius": 20}]},
            "goals.a: is inside exclusion zone 0",
        ),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_exclusion_zone_is_refused(changes, message, tmp_path):
    document = {
        "fence": {"corners": SQUARE} | changes,
        "goals": {"a": {"x": 5, "y": 5, "height": 0}},
    }
    with pytest.raises(InputError, match=f"site.yaml: .*{message}"):
        load_site(save(document, tmp_path / "site.yaml"))


def test_a_stored_site_reads_no_file():
    with pytest.raises(InputError, match="not allowed in a stored site"):
        parse_site({"fence": {"file": "a.plan"}}, Place("bag"))
