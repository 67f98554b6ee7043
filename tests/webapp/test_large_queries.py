"""Pictures that crash, hang or swell a decoder, sent to a real server."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from PIL import Image

from tests.support.deployment import Deployment
from tests.support.drawing import album, encoded, jpeg, scene
from tests.support.looking import until

BOX = "0,0,0.2,0.2"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with Deployment(folder) as deployment:
        deployment.engine.import_path(album(folder / "photos"), "c", ["roi"])
    return folder


@pytest.fixture
def serve(folder, tmp_path):
    def start(**settings):
        start.site = Deployment(tmp_path, data_dir=folder / "data", **settings)
        start.site.serve()
        return start.site

    yield start
    start.site.__exit__()


def search(site, data, **fields):
    return site.api.post("/collections/c/searches", files={"image": data}, data=fields)


def refusal(response):
    return response.status_code, response.json()["error"]["message"]


def test_a_bad_picture_costs_only_its_own_request(serve):
    site = serve(decode_memory="256MB", decode_seconds=1.5)
    for seed in range(3):
        crash = search(site, jpeg(seed, comment=b"crash"))
        assert refusal(crash) == (400, "The picture crashed the decoder.")
    site.gate.touch()
    assert refusal(search(site, jpeg(0, comment=b"gate"))) == (
        400,
        "The picture wasn't decoded within the limit of 1.5 s.",
    )
    assert search(site, jpeg(50)).status_code == 200


def test_large_pictures_wait_or_are_refused_while_small_ones_pass(serve):
    site = serve(decode_memory="256MB")
    large = encoded(scene(0, (2000, 1500)), "JPEG", comment=b"gate")
    site.gate.touch()
    with ThreadPoolExecutor(34) as pool:
        queries = [pool.submit(search, site, large, ignore=BOX) for _ in range(34)]
        try:
            until(lambda: sum(each.done() for each in queries) == 2, 30)
            assert search(site, jpeg(51)).status_code == 200
        finally:
            site.gate.unlink()
    assert sorted(each.result().status_code for each in queries) == [200] * 32 + [503] * 2
    status, message = refusal(search(site, encoded(Image.new("RGBA", (8000, 8000)))))
    assert status == 413
    assert "LOOKALIKE_DECODE_MEMORY" in message
    assert search(site, encoded(scene(0, (2000, 1500)), "BMP")).status_code == 200


def test_decoders_end_with_a_killed_server_even_in_mid_picture(serve):
    site = serve()
    site.gate.touch()
    with ThreadPoolExecutor() as pool:
        pool.submit(search, site, jpeg(0, comment=b"gate"))
        busy, decoders = site.stalled_process(), psutil.Process(site.server.pid).children()
        site.server.kill()
    assert busy in {each.pid for each in decoders}
    until(lambda: all(map(has_ended, decoders)), 20)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
