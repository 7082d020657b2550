"""Role checks for pages and the API."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from rest_framework.permissions import SAFE_METHODS, BasePermission

from webapp.accounts.models import Role, User

if TYPE_CHECKING:
    from rest_framework.request import Request
    from rest_framework.views import APIView

View = Callable[..., HttpResponse]


def user_of(request: HttpRequest) -> User:
    """The user behind a request that has passed the sign-in check."""
    return cast(User, request.user)


def require(user: User, role: Role) -> None:
    if not user.has_role(role):
        raise PermissionDenied(f"This needs the {role} role. An admin can give it to you.")


def role_required(role: Role) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            require(user_of(request), role)
            return view(request, *args, **kwargs)

        return checked

    return decorate


class HasRole(BasePermission):
    """Viewers read and contributors write, unless a view sets `read_role` or `write_role`."""

    def has_permission(self, request: "Request", view: "APIView") -> bool:
        if not isinstance(request.user, User):
            return False
        if request.method in SAFE_METHODS:
            require(request.user, getattr(view, "read_role", Role.VIEWER))
        else:
            require(request.user, getattr(view, "write_role", Role.CONTRIBUTOR))
        return True
