from django.test import Client

from tests.stack import PASSWORD
from webapp.accounts.models import Act, User
from webapp.accounts.services import issue_token


def test_who_deleted_promoted_or_changed_a_role_is_kept(video, send, admin, contributor):
    send("delete", f"videos/{video.pk}/", status=204)
    send("delete", f"bin/{video.pk}/", status=204, client=admin)
    send("post", "facets/stroke/versions/1/promote/", client=admin)
    admin.post(
        f"/users/{contributor.user.pk}/", {"form": "access", "role": "viewer", "is_active": "on"}
    )

    assert [*map(str, Act.objects.order_by("pk"))] == [
        f"contributor moved to the bin clip (video {video.pk}, clip.mp4)",
        f"admin deleted for good clip (video {video.pk}, clip.mp4)",
        "admin put live stroke v1",
        "admin changed the role from contributor to viewer of contributor",
    ]
    assert b"deleted for good" in admin.get("/record/").content


def test_an_admin_revokes_someone_elses_token(admin, contributor):
    headers = {"Authorization": f"Bearer {issue_token(user=contributor.user, name='Ingest')}"}
    assert Client().get("/api/v1/videos/", headers=headers).status_code == 200

    admin.post(f"/account/tokens/{contributor.user.tokens.get().pk}/revoke/")

    assert Client().get("/api/v1/videos/", headers=headers).status_code == 401


def test_ten_wrong_passwords_shut_out_that_address_alone():
    User.objects.create_user("coach", password=PASSWORD)

    def attempt(password, address="127.0.0.1"):
        sent = {"username": "coach", "password": password}
        return Client().post("/sign-in/", sent, REMOTE_ADDR=address).status_code

    assert [attempt("wrong") for _ in range(10)] == [200] * 9 + [429]
    assert (attempt(PASSWORD), attempt(PASSWORD, "127.0.0.2")) == (429, 302)
