"""Signing in, accepting an invitation, and one's own account."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.utils.translation import gettext, gettext_lazy

from labeling.access import ROLE_NAMES, UserRequest, public, signed_in
from labeling.models import Member
from labeling.page_language import in_raters_language
from labeling.studies import accounts
from labeling.views.forms import errors_to, keep_for_reload, posted, shown_before

BACKEND = settings.AUTHENTICATION_BACKENDS[-1]
PASSWORD_RULE = gettext_lazy("At least 8 characters.")


class Login(LoginView):
    template_name = "labeling/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"has_admin": User.objects.filter(is_superuser=True).exists()}


class SignUpForm(forms.Form):
    username = forms.CharField(
        label=gettext_lazy("Username"),
        max_length=150,
        validators=[UnicodeUsernameValidator()],
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none"}),
    )
    password = forms.CharField(
        label=gettext_lazy("Choose a password"),
        help_text=PASSWORD_RULE,
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def clean_username(self) -> str:
        name = User.normalize_username(self.cleaned_data["username"])
        if not self.fields["username"].disabled and User.objects.filter(username__iexact=name).exists():
            raise forms.ValidationError(gettext("That name is taken. If it is yours, sign in with the link below."))
        return name


@in_raters_language
@public
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link uses nothing up, since mail and chat programs open links by themselves."""
    found = accounts.find_invitation(secret)
    member, existing = found.member, accounts.account_to_reset(found)
    suggested = slugify(member.name, allow_unicode=True) if member else ""
    if isinstance(request.user, User) and "join" in request.POST:
        accounts.accept(found, request.user)
        return _welcome(member)
    form = SignUpForm(**posted(request), initial={"username": existing.username if existing else suggested})
    form.fields["username"].disabled = existing is not None
    if form.is_valid():
        user = existing or User(username=form.cleaned_data["username"])
        user.set_password(form.cleaned_data["password"])
        with errors_to(form):
            accounts.accept(found, user)
            login(request, user, BACKEND)
            return _welcome(member)
    context = {"form": form, "invited": member, "role": member and ROLE_NAMES[member.role], "existing": existing}
    return render(request, "labeling/invitation.html", context)


def _welcome(member: Member | None) -> HttpResponse:
    if member is None:
        return redirect("home")
    return redirect("rate" if member.role == Member.Role.RATER else "study", member.study.slug)


@in_raters_language
@signed_in
def account(request: UserRequest) -> HttpResponse:
    user, action, token = request.user, request.POST.get("action"), None
    form = PasswordChangeForm(user, request.POST if action == "password" else None)
    form.fields["old_password"].widget.attrs.pop("autofocus")
    form.fields["new_password1"].help_text, form.fields["new_password2"].help_text = PASSWORD_RULE, ""
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, gettext("Your password is changed."))
        return redirect("account")
    if shown := shown_before(request):
        if user.api_tokens.filter(digest=accounts.digest(shown[0])).exists():
            token = shown[0]
    elif action == "token":
        token = accounts.create_token(user)
        keep_for_reload(request, [token])
    elif request.POST.get("revoke", "").isdecimal():
        accounts.revoke_token(user, int(request.POST["revoke"]))
        messages.success(request, gettext("The token no longer works."))
        return redirect("account")
    return render(
        request, "labeling/account.html", {"form": form, "token": token, "tokens": user.api_tokens.order_by("pk")}
    )
