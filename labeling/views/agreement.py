from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render

from labeling.access import RESEARCHER, StudyRequest, study_role
from labeling.models import AgreementSnapshot, Study
from labeling.rating import agreement as snapshots


@study_role(RESEARCHER)
def agreement(request: StudyRequest, study: Study) -> HttpResponse:
    history = list(study.snapshots.select_related("round__codebook").order_by("-pk")[:200])
    if wanted := request.GET.get("snapshot"):
        snapshot, job = next((old for old in history if str(old.pk) == wanted), None), None
        if snapshot is None:
            raise Http404
    else:
        snapshot, job = next(iter(history), None), snapshots.refresh(study, at_once=True)
    context = {"snapshot": snapshot, "rows": _rows(snapshot) if snapshot else [], "job": job, "history": history}
    return render(request, "labeling/agreement.html", context | {"is_old": bool(wanted) and snapshot != history[0]})


def _rows(snapshot: AgreementSnapshot) -> list[dict[str, Any]]:
    columns = snapshot.round.codebook.content.columns
    rows = []
    for row in snapshot.rows:
        column, alpha = columns.get(row["label"]), row["alpha"]
        # Krippendorff's own bounds for relying on data, and for drawing tentative conclusions from it.
        verdict = "" if alpha is None else "reliable" if alpha >= 0.8 else "tentative" if alpha >= 0.667 else "low"
        name = column.name if column else f"All {row['label'].replace('_', ' ')} together"
        rounds = [next((r for r in round["rows"] if r["label"] == row["label"]), None) for round in snapshot.by_round]
        rows.append(row | {"rounds": rounds, "name": name, "is_whole": column is None, "verdict": verdict})
    return rows
