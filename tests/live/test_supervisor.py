import signal
import stat
from pathlib import Path

import httpx
import psutil
import pytest
import redis

from tests.stack import Stack, eventually


@pytest.fixture
def own_stack(tmp_path):
    stack = Stack(tmp_path)
    yield stack
    stack.stop()


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_is_private_by_default(stack):
    listening = {c.laddr for p in stack.children() for c in p.net_connections() if not c.raddr}
    private = [(stack.home / "run/redis.sock").resolve().parent, *stack.home.iterdir()]

    assert listening == {("127.0.0.1", stack.port)}
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in private} == {0o700}
    renamed = httpx.get(f"{stack.url}/sign-in/", headers={"Host": "other.test"}, trust_env=False)
    assert renamed.status_code == 400
    assert "already running" in stack.run("start", "--port", "0", check=False).stderr


def test_a_port_in_use_is_named(stack, tmp_path):
    refusal = Stack(tmp_path).run("start", "--port", stack.port, check=False)

    assert f"can't listen on 127.0.0.1, port {stack.port}" in refusal.stderr


def test_no_process_loads_tensorflow(stack, api, new_video):
    assert api.finished(api.upload(new_video(1)))["status"] == "ready"
    if not Path("/proc").is_dir():
        pytest.skip("this system doesn't list a process's libraries")

    libraries = {part.path for child in stack.children() for part in child.memory_maps()}
    assert any("openvino" in path for path in libraries)
    assert not any("site-packages/tensorflow" in path for path in libraries)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_stopping_leaves_nothing_behind(ending, own_stack):
    children = own_stack.start().children()
    redis_folder = (own_stack.home / "run/redis.sock").resolve().parent

    own_stack.process.send_signal(ending)

    assert own_stack.process.wait(30) == 0
    assert [is_gone(child) for child in children] == [True] * 6
    assert not redis_folder.exists()


def test_host_names_the_address_to_serve(own_stack):
    own_stack.start("--host", "0.0.0.0")
    printed = own_stack.printed("is at (.*)")[1].split(" and ")

    # Asked over loopback, under each name that a phone would use.
    for url in printed:
        headers = {"Host": url.removeprefix("http://")}
        assert httpx.get(f"{own_stack.url}/sign-in/", headers=headers, trust_env=False).is_success


@pytest.mark.parametrize("word", ["redis", "uvicorn", "--queues quick"])
def test_a_child_that_dies_is_restarted(word, stack, api, new_video):
    (child,) = stack.children(word) or stack.children("valkey")
    child.kill()
    eventually(lambda: is_gone(child) and stack.is_healthy())

    assert api.finished(api.upload(new_video(1)))["status"] == "ready"


def test_an_emptied_redis_loses_no_job(stack, api, new_video):
    (worker,) = stack.children("--queues quick")
    worker.suspend()
    uploaded = [api.upload(new_video(1)) for _ in range(3)]
    redis.Redis(unix_socket_path=str((stack.home / "run/redis.sock").resolve())).flushall()
    worker.kill()

    assert [api.finished(pk)["status"] for pk in uploaded] == ["ready"] * 3


def test_workers_share_a_match_and_a_crash_resumes(own_stack, new_video):
    token = own_stack.add_user("admin", "admin")
    api = own_stack.start("--workers", "2").client(token)
    pk = api.upload(new_video(*[20] * 20, rate=10))

    def scans():
        script = (
            "for step in Step.objects.filter(kind='analysis.scan'):"
            " print(step.state, step.attempts, step.worker)"
        )
        return [
            row.split() for row in own_stack.run("shell", "-v0", "-c", script).stdout.splitlines()
        ]

    saved = eventually(lambda: api.timeline(pk)["moments"])
    children = own_stack.children()
    own_stack.process.kill()
    own_stack.process.wait()
    before = scans()
    own_stack.start("--workers", "2")

    assert all(is_gone(child) for child in children)
    assert api.finished(pk)["status"] == "ready"
    timeline = api.timeline(pk)
    assert [shot["start"] for shot in timeline["shots"]] == pytest.approx(range(0, 400, 20))
    assert all(moment in timeline["moments"] for moment in saved)
    assert len({moment["time"] for moment in timeline["moments"]}) == len(timeline["moments"])
    assert any(row[0] != "done" for row in before)
    assert len({row[2] for row in before if len(row) > 2}) == 2
