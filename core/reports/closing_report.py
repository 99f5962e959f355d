"""The HTML report of a closed case says how it ended, how the map ranked the place, and what was searched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ..flight.plan import Plan
from ..flight.resource import Flight, Resource
from ..geo.positions import notations
from ..operation.coverage import Coverage
from ..operation.explanation import factor_text
from ..operation.find import Find, Rank, share_text
from ..operation.operation import Operation, Period
from ..values.case_record import Closing
from ..values.clock_times import clock_text, describe_moment, zone_name
from ..values.labels import aircraft_label
from ..values.vocabulary import HIDDEN, LOW_POD, NOT_FLOWN, TOO_HIGH, TREES
from .html_page import Html, element, facts, legend, page, table
from .map_figures import closing_map
from .palette import drone_label, line_colours

_CAUSES = {
    NOT_FLOWN: "not searched",
    TREES: "under cover",
    TOO_HIGH: "seen from too high or too far",
    LOW_POD: "searched with a POD below 100%",
    HIDDEN: "hidden by the terrain",
}
_ASSUMED = (
    "The chances of detection rest on assumed constants, or on what the teams reported. They are not measurements."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome:
    """An outcome is all that a closing report tells. `coverage` is None without searches, and `find` without one.

    `still_out` has the titles of the sorties and the assignments that are tasked or under way.
    """

    closing: Closing
    operation: Operation
    coverage: Coverage | None
    find: Find | None
    still_out: Sequence[str] = ()

    def describe_recall(self) -> list[str]:
        """Return a line on those who are still out, if any are."""
        if not self.still_out:
            return []
        return [f"Recall those still tasked or under way: {'; '.join(self.still_out)}. Their search is not counted."]

    @property
    def hours_missing(self) -> float | None:
        """Return the hours from the time last seen to the closing, or None if that time is not known."""
        seen = self.operation.now.case.last_seen
        return None if seen is None else (self.closing.time.timestamp() - seen.timestamp()) / 3600


def closing_report(outcome: Outcome) -> str:
    """Return the report."""
    scenario = outcome.operation.now
    title = f"{scenario.record.incident or 'Search'}: {outcome.closing.outcome}"
    return page(
        title,
        element("p", _summary(outcome), css="lead"),
        *(element("p", element("strong", line)) for line in outcome.describe_recall()),
        element("div", element("div", *_where_and_when(outcome)), _map(outcome), css="figures wide"),
        *_ranking(outcome),
        *_searches(outcome),
        *_log(outcome),
        credit=scenario.credit,
    )


def _summary(outcome: Outcome) -> str:
    ending = f"{outcome.closing.outcome.capitalize()} at {describe_moment(outcome.closing.time)}"
    if outcome.find is not None:
        return f"{ending}, {outcome.find.describe_way()}. {outcome.find.describe_rank()}"
    success = outcome.operation.now.origin.success
    return f"{ending}, with nobody found. The searches had a chance of {success:.1%} of finding the person (POS)."


def _where_and_when(outcome: Outcome) -> list[Html]:
    scenario, closing, find = outcome.operation.now, outcome.closing, outcome.find
    seen, hours = scenario.case.last_seen, outcome.hours_missing
    places = {} if find is None else notations(find.place)
    values = {
        "Person": scenario.record.description or None,
        "Profile": None if scenario.profile is None else scenario.profile.name,
        "IPP": scenario.ipp,
        "Last seen": None if seen is None else describe_moment(seen.astimezone(closing.time.tzinfo)),
        closing.outcome.capitalize(): f"{describe_moment(closing.time)} ({zone_name(closing.time)})",
        "Time missing": None if hours is None else f"{hours:,.1f} h",
        "Place": places.get("Degrees"),
        "UTM": places.get("UTM"),
        "Distance": None if find is None else find.describe_way(),
        "Ring": None if find is None else find.ring,
        "Note": closing.note or None,
    }
    return [element("h2", "Where and when"), facts(values)]


def _map(outcome: Outcome) -> Html:
    """Return the first map with all that was searched, and its key."""
    plans = outcome.operation.plans
    colours = line_colours(name for plan in plans for name in plan.by_drone)
    picture = closing_map(outcome.operation.first, plans, colours, outcome.closing.place)
    signs = f"The map {_stage_of(outcome)}: the redder, the likelier. ☆ is the IPP"
    if outcome.operation.first.case.hypotheses:
        signs += ", ◆ a clue or a hypothesis"
    if outcome.find is not None:
        signs += ", and the green cross the find"
    if any(flight.area for plan in plans for flight in plan.flights):
        signs += ". Dashed areas were searched on the ground"
    key = legend((drone_label(name), colour) for name, colour in colours.items())
    return element(
        "figure", Html(picture), element("figcaption", key, element("p", f"{signs}.", css="note")), css="maps"
    )


def _stage_of(outcome: Outcome) -> str:
    """Return words on when the first map stood."""
    return "after searches that are not stored" if outcome.operation.first.origin.searches else "before any search"


def _ranking(outcome: Outcome) -> list[Html]:
    find = outcome.find
    if find is None:
        return []
    heading = element("h2", "How the map ranked the place")
    if find.rank is None or find.factors is None:
        radius_km = outcome.operation.first.radius_m / 1000
        return [heading, element("p", f"It did not: the place lies off the map, which reaches {radius_km:.3g} km.")]
    has_clues = bool(outcome.operation.first.case.hypotheses)
    rows = [_rank_row(_stage_of(outcome).capitalize() + (", with all clues" if has_clues else ""), find.rank)]
    if find.last_rank is not None:
        rows.append(_rank_row("The last, after the searches that found nobody", find.last_rank))
    headings = ["Map", "Likelier ground (km²)", "Its share of the map", "Its probability", "Times the mean cell"]
    factors = [
        [each.cause, _unbroken(f"× {factor_text(each.factor)}"), each.detail] for each in find.factors.itertuples()
    ]
    return [
        heading,
        table(headings, rows),
        element("p", "By chance, half of the map would come first. One case does not judge a model.", css="note"),
        element("h3", "What gave the place its value"),
        table(["Cause", "Factor", "Detail"], factors, text_columns=(0, 2)),
    ]


def _rank_row(title: str, rank: Rank) -> list[str]:
    shares = map(share_text, (rank.area_share, rank.probability))
    return [title, f"{rank.area_km2:,.2f}", *shares, factor_text(rank.ratio)]


def _searches(outcome: Outcome) -> list[Html]:
    heading = element("h2", "What was searched")
    operation, coverage = outcome.operation, outcome.coverage
    searches = operation.now.origin.searches
    if not searches:
        return [heading, element("p", "No search is recorded on this map.")]
    plans = {period.number: period.plan for period in operation.periods}
    rows: list[list[object]] = []
    for number, search in enumerate(searches, start=1):
        title = element("b", f"Search {number}")
        rows.append(
            [title, "", "", search.source and f"From {search.source}", element("strong", f"{search.success:.1%}")]
        )
        if number not in plans:
            rows.append(["Not stored with the map", "", "", f"{search.length_km:,.1f} km", ""])
            continue
        for name, flights in plans[number].by_drone.items():
            times = _describe_times(flights, outcome.closing.time)
            rows.append(
                [drone_label(name), _unbroken(_kind_of(flights[0].resource)), times, _describe_work(flights), ""]
            )
    headings = ["Who", "Kind", f"When ({zone_name(outcome.closing.time)})", "What", "POS so far"]
    sections = [heading, table(headings, rows, text_columns=range(4))]
    if coverage is not None:
        if outcome.find is None and not operation.first.origin.searches:
            sections += [element("h3", "Where the probability is left"), _what_is_left(coverage)]
        elif outcome.find is not None and outcome.find.pod is not None:
            sections.append(element("p", _describe_pod(outcome.find.pod, outcome.find.cause)))
    return [*sections, element("p", _ASSUMED, css="note")]


def _kind_of(resource: Resource) -> str:
    if resource.is_on_foot:
        return "Dog team" if resource.kind == "dog" else "On foot"
    return aircraft_label(resource.aircraft) if resource.aircraft else "Drone"


def _describe_times(flights: Sequence[Flight], closed: datetime) -> str:
    """Return when flights began and ended: by their logs, or else as planned. Without a clock time it is empty.

    No assignment lasts beyond the closing.
    """
    logged = Period(number=0, source="", plan=Plan(crs="", flights=tuple(flights)))
    moments = [logged.start, logged.end]
    if logged.start is None:
        moments = [
            min(moment, closed) if moment and each.area else moment
            for each in flights
            for moment in (each.take_off, each.landing)
        ]
    known = sorted(each.astimezone(closed.tzinfo) if each.tzinfo else each for each in moments if each is not None)
    if not known:
        return ""
    by_own_clock = "" if known[0].tzinfo else ", by the log's clock"
    return f"{known[0]:%Y-%m-%d}, {clock_text(known[0])} to {clock_text(known[-1])}{by_own_clock}"


def _describe_work(flights: Sequence[Flight]) -> str:
    """Return words on the lines and the assignments of one drone or team."""
    parts = []
    if lines := [each for each in flights if each.area is None and each.length_m]:
        length = f"{sum(each.length_m for each in lines) / 1000:,.1f} km"
        if all(each.is_log for each in lines):
            parts.append(f"{length} by the {'track' if lines[0].resource.is_on_foot else 'log'}")
        else:
            noun = "route" if lines[0].resource.is_on_foot else "sortie"
            parts.append(f"{length} in {len(lines)} {noun}{'' if len(lines) == 1 else 's'}")
    parts += [f"one aborted at {each.flown_share:.0%}" for each in flights if each.flown_share is not None]
    for area in (each.area for each in flights if each.area is not None):
        pod = f", {'reported' if area.is_reported else 'planned'} POD {area.pod:.0%}" if area.pod else ""
        parts.append(f"assignment {area.number}: {area.ground.area / 1e6:,.2f} km²{pod}")
    return "; ".join(parts) or "nothing new"


def _unbroken(text: object) -> Html:
    return element("span", text, css="unbroken")


def _describe_pod(pod: float, cause: str | None) -> str:
    why = "" if cause is None or pod >= 0.995 else f" What remained there was mostly {_CAUSES[cause]}."
    return f"At the place of the find, these searches add up to a POD of {pod:.0%}.{why}"


def _what_is_left(coverage: Coverage) -> Html:
    """Return a table of the chance that the person is on ground of each kind, now that nobody was found."""
    first = coverage.first
    left = {_CAUSES[cause]: float((first.probability * shares).sum()) for cause, shares in coverage.shares_left.items()}
    left["off the map"] = max(1 - first.total, 0.0)
    chances = {cause: value / (1 - coverage.found) for cause, value in left.items()}
    rows = [[cause[0].upper() + cause[1:], f"{chance:.1%}"] for cause, chance in chances.items() if chance >= 0.0005]
    return table(["Ground", "Chance that the person is there"], rows)


def _log(outcome: Outcome) -> list[Html]:
    zone = outcome.closing.time.tzinfo
    rows = [
        [
            _unbroken(entry.describe_time(zone)),
            entry.kind.capitalize(),
            entry.text,
            _unbroken(entry.place or ""),
        ]
        for entry in outcome.operation.now.record.log
    ]
    headings = [f"Time ({zone_name(outcome.closing.time)})", "Kind", "Entry", "Place"]
    return [element("h2", "Log"), table(headings, rows, text_columns=range(4))]
