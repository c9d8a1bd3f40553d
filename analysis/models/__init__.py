from analysis.models.measures import Corpus, CorpusCount, Indicator, Mention, MentionRule, Summary, TextMeasures
from analysis.models.reports import Report, ReportPiece, Result

__all__ = [
    "Corpus",
    "CorpusCount",
    "Indicator",
    "Mention",
    "MentionRule",
    "Report",
    "ReportPiece",
    "Result",
    "Summary",
    "TextMeasures",
]
