"""API tokens, sent as `Authorization: Token ...`."""

from django.contrib.auth.models import User
from rest_framework import authentication, exceptions

from labeling.models import ApiToken
from labeling.studies.accounts import digest


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        token = ApiToken.objects.select_related("user").filter(digest=digest(key), user__is_active=True).first()
        if token is None:
            raise exceptions.AuthenticationFailed("That token is not known, or has been revoked.")
        return token.user, None
