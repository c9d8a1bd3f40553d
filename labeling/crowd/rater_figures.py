"""What the rater dashboard shows."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Period:
    """A stretch of one rater's texts, in the order of rating."""

    n: int
    kappa: float | None
    seconds: float | None


@dataclass
class RaterFigures:
    """A figure is None where the rater has done too little for it."""

    flags: list[str] = field(default_factory=list)
    median_seconds: float | None = None
    too_fast: float | None = None  # the share of their texts
    same_answer: float | None = None  # the share of their commonest answer
    kappa: float | None = None  # against the other raters
    n_compared: int | None = None
    labels: dict[str, float | None] = field(default_factory=dict)  # the kappa of each column
    periods: list[Period] = field(default_factory=list)
    gold: float | None = None
    n_gold: int | None = None
    minutes_worked: float | None = None  # in all rounds


@dataclass(frozen=True)
class Stranded:
    """The texts that need more ratings than there are raters left who have not met them."""

    count: int
    raters_left: int
    more_raters: int  # the fewest newcomers who could finish them all
    texts: list[tuple[int, int, int]]  # the first few: its key, the ratings that it needs, and the raters who could


@dataclass(frozen=True)
class Quality:
    raters: dict[int, RaterFigures]  # by each member's key
    stranded: Stranded
