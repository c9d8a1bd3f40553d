from importlib import import_module
from pkgutil import iter_modules

from labeling.models.accounts import ApiToken, AuditEntry, Invitation
from labeling.models.codebooks import CodebookVersion
from labeling.models.jobs import Job, Unit
from labeling.models.places import Grouping, Place
from labeling.models.ratings import Adjudication, AgreementSnapshot, Labeller, ModelLabel, Rating, Skip
from labeling.models.rounds import Cursor, Draw, Hold, Round, Slot
from labeling.models.studies import Member, Study
from labeling.models.texts import Batch, Text

__all__ = [
    "Adjudication",
    "AgreementSnapshot",
    "ApiToken",
    "AuditEntry",
    "Batch",
    "CodebookVersion",
    "Cursor",
    "Draw",
    "Grouping",
    "Hold",
    "Invitation",
    "Job",
    "Labeller",
    "Member",
    "ModelLabel",
    "Place",
    "Rating",
    "Round",
    "Skip",
    "Slot",
    "Study",
    "Text",
    "Unit",
]

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
