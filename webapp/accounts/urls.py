from django.contrib.auth.views import LogoutView
from django.urls import path

from webapp.accounts import oidc, views

urlpatterns = [
    path("sign-in/", views.sign_in, name="sign-in"),
    path("sign-in/oidc/", oidc.begin, name="oidc"),
    path("sign-in/oidc/callback/", oidc.callback, name="oidc-callback"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("welcome/<slug:key>/", views.first_admin, name="first-admin"),
    path("account/", views.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
    path("users/", views.users, name="users"),
    path("users/<int:pk>/", views.user, name="user"),
]
