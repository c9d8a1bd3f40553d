"""The base of every API view that belongs to a study."""

from typing import Any, cast

from django.contrib.auth.models import User
from rest_framework.request import Request
from rest_framework.views import APIView

from labeling import access
from labeling.models import Member, Study


class StudyView(APIView):
    """Sets `study`, `member` and `role`. A view that states no `access_rule` is for admins."""

    access_rule: str = access.ADMIN
    study: Study
    member: Member | None
    role: str

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.study, self.member, self.role = access.enter_study(self.user, kwargs["slug"], self.access_rule)

    @property
    def user(self) -> User:
        return cast(User, self.request.user)
