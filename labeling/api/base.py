"""The base of every API view that belongs to a study."""

from typing import Any, cast

from django.contrib.auth.models import User
from rest_framework import generics, pagination, serializers
from rest_framework.request import Request

from labeling import access
from labeling.models import Member, Study


class Pages(pagination.CursorPagination):
    """Pages by primary key, so the last page of 300,000 rows costs what the first does."""

    ordering = "pk"
    page_size, max_page_size, page_size_query_param = 100, 1000, "limit"


def checked(serializer: type[serializers.Serializer[Any]], data: object) -> dict[str, Any]:
    sent = serializer(data=data)
    sent.is_valid(raise_exception=True)
    return sent.validated_data


class StudyView(generics.GenericAPIView[Any]):
    """Sets `study`, `member` and `role`. A view that states no `access_rule` is for admins."""

    access_rule: str = access.ADMIN
    write_rule: str = ""  # for anything but GET, where that asks more
    pagination_class = Pages
    study: Study
    member: Member | None
    role: str

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        needed = self.access_rule if request.method in ("GET", "HEAD") else self.write_rule or self.access_rule
        self.study, self.member, self.role = access.enter_study(self.user, kwargs["slug"], needed)

    @property
    def user(self) -> User:
        return cast(User, self.request.user)


class StudyList(StudyView, generics.ListAPIView[Any]):
    access_rule: str = access.RESEARCHER
    write_rule = access.ADMIN
