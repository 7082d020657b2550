import re

from django.test import Client

from webapp.accounts.models import ApiToken, Role, User
from webapp.accounts.services import first_admin_path, issue_token

PHRASE = "a long test phrase"


def new_user(name, **fields):
    return {"username": name, "password1": PHRASE, "password2": PHRASE, **fields}


def status_with(token):
    return Client().get("/api/v1/videos/", headers={"Authorization": f"Bearer {token}"}).status_code


def test_the_first_admin_link_works_once(client):
    link = first_admin_path()
    assert client.post("/welcome/guessed/", new_user("guesser")).status_code == 404

    assert client.post(link, new_user("first")).status_code == 302

    assert Client().post(link, new_user("second")).status_code == 404
    assert list(User.objects.values_list("username", "role")) == [("first", Role.ADMIN)]
    assert client.get("/users/").status_code == 200
    assert first_admin_path() is None


def test_a_weak_password_is_refused(client):
    response = client.post(first_admin_path(), new_user("a", password1="1234", password2="1234"))

    assert b"too short" in response.content
    assert not User.objects.exists()


def test_an_admin_adds_a_user_and_resets_the_password(admin):
    admin.post("/users/", new_user("coach", role="contributor"))
    coach, session = User.objects.get(username="coach"), Client()
    session.post("/sign-in/", {"username": "coach", "password": PHRASE})
    assert session.get("/").status_code == 200
    assert coach.role == Role.CONTRIBUTOR

    reset = {"form": "password", "new_password1": "other words", "new_password2": "other words"}
    admin.post(f"/users/{coach.pk}/", reset)

    assert session.get("/").status_code == 302
    session.post("/sign-in/", {"username": "coach", "password": "other words"})
    assert session.get("/").status_code == 200
    assert admin.get("/").status_code == 200


def test_the_last_admin_stays(admin):
    for change in ({"role": "viewer", "is_active": "on"}, {"role": "admin"}):
        response = admin.post(f"/users/{admin.user.pk}/", {"form": "access", **change})
        assert b"needs one active admin" in response.content

    assert User.objects.get(pk=admin.user.pk).is_admin


def test_a_token_is_stored_hashed_and_can_be_revoked(contributor, client_as):
    page = contributor.post("/account/", {"form": "token", "name": "ingest"}).content.decode()
    token, stored = re.search(r"sl_[\w-]+", page)[0], ApiToken.objects.get()
    assert token not in str(vars(stored))
    assert client_as("viewer").post(f"/account/tokens/{stored.pk}/revoke/").status_code == 404
    assert status_with(token) == 200

    contributor.post(f"/account/tokens/{stored.pk}/revoke/")

    assert status_with(token) == 401


def test_a_deactivated_users_token_stops(contributor, admin):
    token = issue_token(user=contributor.user, name="script")

    admin.post(f"/users/{contributor.user.pk}/", {"form": "access", "role": "contributor"})

    assert status_with(token) == 401
