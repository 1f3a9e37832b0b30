import pytest

from tests.rota_eval.play.support import serving


@pytest.fixture(scope="module")
def browser(release_path):
    with serving(release_path, allow_host=["Lab.example.org:8674"]) as make:
        yield make


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8674", "Origin": "http://127.0.0.1:8674", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "[::1]:8674"}, 200),
        ({"Host": "lab.example.org", "Origin": "https://lab.example.org"}, 200),
        ({"Host": "other.example.org"}, 403),
        ({"Host": "localhost.example.org"}, 403),
        ({"Host": "other.example.org@localhost"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Origin": "http://other.example.org"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
    ],
)
def test_only_expected_hosts_and_the_pages_own_origin_are_served(browser, headers, status):
    player = browser()
    for response in (player.get("/", headers=headers), player.post("/api/games", headers)):
        assert response.status_code == status
        assert response.headers["content-security-policy"].startswith("default-src 'none'")
        assert "unsafe" not in response.headers["content-security-policy"]


def test_a_link_from_elsewhere_opens_the_page(browser):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert browser().get("/", headers=link).status_code == 200
    assert browser().post("/api/games", link).status_code == 403


@pytest.mark.parametrize(
    ("body", "kind", "status"),
    [
        ('{"step": 0, "direction": "STOP"}', "text/plain", 415),
        ('{"step": 0, "direction": "STOP"}' + " " * 5000, "application/json", 413),
        ('{"step": 0', "application/json", 400),
        ("[]", "application/json", 400),
        ('{"step": -1, "direction": "STOP"}', "application/json", 400),
        ('{"step": 0, "direction": "YAW_POS"}', "application/json", 400),
        ('{"step": 0, "direction": "YAW_POS", "angle": true}', "application/json", 400),
        ('{"step": 0, "direction": "SIDEWAYS", "angle": 30}', "application/json", 400),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_move_is_refused_and_costs_no_step(browser, body, kind, status):
    player = browser()
    game = f"/api/games/{player.post('/api/games').json()['id']}"
    response = player.http.post(f"{game}/moves", content=body, headers={"Content-Type": kind})
    assert response.status_code == status and response.json()["error"]
    assert len(player.get(game).json()["frames"]) == 1


def test_a_free_game_is_its_browsers_own_and_is_scored_only_at_its_end(browser):
    player = browser()
    game = f"/api/games/{player.post('/api/games').json()['id']}"
    assert browser().get(game).status_code == 404
    assert player.get(f"{game}/review").status_code == 409
    player.http.cookies.clear()
    assert player.get(game).status_code == 401
