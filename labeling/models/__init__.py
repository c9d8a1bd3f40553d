from labeling.models.accounts import ApiToken, AuditEntry, Invitation
from labeling.models.backgrounds import Background, BackgroundQuestion
from labeling.models.codebooks import CodebookVersion
from labeling.models.crowd import ConsentForm, Crowd, Item, Participant, QualitySnapshot, Trial, TrialCorrection
from labeling.models.jobs import Job, Rearrangement, Unit
from labeling.models.money import Currency, Pay, Price, Spending
from labeling.models.packets import Packet, PacketReceipt, PacketText
from labeling.models.places import Grouping, Place
from labeling.models.ratings import Adjudication, AgreementSnapshot, Labeller, ModelLabel, Rating, Skip
from labeling.models.regroupings import Regrouping
from labeling.models.results import StoredResult
from labeling.models.rounds import Cursor, Draw, Hold, Round, Slot
from labeling.models.runs import Reply, Run
from labeling.models.sent_forms import SentForm
from labeling.models.studies import Member, Study
from labeling.models.texts import Batch, Text
from labeling.models.translations import Translation
from labeling.models.undoing import RemovedWork, Repeat

__all__ = [
    "Adjudication",
    "AgreementSnapshot",
    "ApiToken",
    "AuditEntry",
    "Background",
    "BackgroundQuestion",
    "Batch",
    "CodebookVersion",
    "ConsentForm",
    "Crowd",
    "Currency",
    "Cursor",
    "Draw",
    "Grouping",
    "Hold",
    "Invitation",
    "Item",
    "Job",
    "Labeller",
    "Member",
    "ModelLabel",
    "Packet",
    "PacketReceipt",
    "PacketText",
    "Participant",
    "Pay",
    "Place",
    "Price",
    "QualitySnapshot",
    "Rating",
    "Rearrangement",
    "Regrouping",
    "RemovedWork",
    "Repeat",
    "Reply",
    "Round",
    "Run",
    "SentForm",
    "Skip",
    "Slot",
    "Spending",
    "StoredResult",
    "Study",
    "Text",
    "Translation",
    "Trial",
    "TrialCorrection",
    "Unit",
]
