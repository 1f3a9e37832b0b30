"""What a hurried maintainer might type, through the command: none of it loses or leaks a private release."""

import json
import shutil
from pathlib import Path

import dagster as dg
import pytest

import rota
from assets_defs.definitions import ASSETS, CHECKS, defs
from pipeline.config.settings import start_run
from pipeline.graph import GRAPH
from rota_cli.main import main
from tests.conftest import DATA
from tests.pipeline.helpers import files_of, run_stages
from tests.pipeline.versions.building import (
    ANY_SEED,
    build,
    draw,
    holders_of,
    quick_recipe,
    rejects_of,
    seed_of,
    shapes_in,
    sides_of,
    stars,
    tasks_of,
)

pytestmark = pytest.mark.slow

FIRST = "build --icons icons --seed random --config quick.toml --test-size 2 --out v1"


@pytest.fixture(scope="module")
def _private(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("DAGSTER_HOME")  # the history is searched for the seed too
        stars("icons", range(5)), stars("more", [10, 11]), stars("others", [20, 21]), quick_recipe(ANY_SEED)
        assert main([*FIRST.split(), "--workers", "1"]) == main(["publish", "v1", "--out", "public"]) == 0
    return folder


@pytest.fixture
def cli(_private, tmp_path, capsys):
    """Runs a command beside a private `v1` and its copy `public`, and gives its status and output."""
    shutil.copytree(_private, tmp_path, dirs_exist_ok=True)

    def run(line):
        return main(line.split()), "".join(capsys.readouterr())

    return run


def refused(cli, line, *words):
    before = [files_of(Path(name)) for name in ("v1", "public")]
    status, said = cli(line)
    assert status == 1 and all(word in said for word in words), said
    assert [files_of(Path(name)) for name in ("v1", "public")] == before


@pytest.mark.parametrize(
    "options",
    ["--icons others --seed random", "--icons others", "--icons icons", "--extend v1 --exclude star-{test}"],
)
def test_a_build_that_would_lose_a_task_is_refused_before_the_work(cli, options):
    options = options.format(test=shapes_in("v1", "test")[0])
    refused(cli, f"build {options} --out v1 --cache empty", "--extend", "--replace")
    assert not Path("empty/outlines").exists()
    assert cli("verify public --against v1")[0] == 0


def test_other_scrambles_are_refused_before_the_searches_and_other_sides_at_the_end(cli):
    Path("longer.toml").write_text("scramble.min_length = 4")
    refused(cli, FIRST.replace("quick", "longer") + " --cache empty", "--replace")
    assert not Path("empty/bfs").exists()
    refused(cli, FIRST.replace("size 2", "size 0"), "would lose, change or move 2 of its tasks")


def test_replace_gives_the_release_up_and_draws_a_new_seed(cli):
    seed = seed_of("v1")
    assert cli(FIRST.replace("icons icons", "icons others") + " --replace")[0] == 0
    assert set(sides_of("v1")) == {"star-20", "star-21"} and seed_of("v1") != seed


def test_the_same_command_repeats_the_release_without_the_cache(cli):
    before = files_of(Path("v1"))
    shutil.rmtree("build")
    status, said = cli(FIRST)
    assert status == 0 and "This release is private" in said
    assert files_of(Path("v1")) == before


def test_a_folder_that_was_moved_away_leaves_no_seed_behind(cli):
    Path("v1").rename("moved")
    assert cli(FIRST)[0] == 0
    assert seed_of("v1") != seed_of("moved")


def test_an_interrupted_build_goes_on_with_its_seed(stored_history, cli):
    options = {"icons": ["others"], "seed": "random", "config": "quick.toml", "out": "v2"}
    seed = run_stages(start_run(GRAPH, options), ["icons"]).settings["seed"]
    assert cli("build --icons others --seed random --config quick.toml --out v2")[0] == 0
    assert seed_of("v2") == str(seed) and holders_of(seed) == ["v2/manifest.json"]


def test_no_build_replaces_a_published_copy_or_goes_inside_a_release(cli):
    refused(cli, FIRST.replace("out v1", "out public") + " --replace", "is a published copy")
    refused(cli, "build --extend v1 --out v1/next", "is inside the release")
    refused(cli, "publish v1 --out public/again", "is inside the release")


def test_publishing_holds_the_test_split_out_unless_asked(cli):
    before = files_of(Path("public"))
    assert cli("publish v1 --out public")[0] == 0
    assert files_of(Path("public")) == before and set(sides_of("public").values()) == {"train"}
    refused(cli, "publish v1 --out public --hold-out none", "holds its test split out", "--replace")
    refused(cli, f"publish {DATA / 'proved/release'} --out public", "holds its test split out")
    assert cli("publish v1 --out public --hold-out none --replace")[0] == 0
    assert tasks_of("public") == tasks_of("v1") and not rota.load("public").private
    assert holders_of(seed_of("v1")) == ["v1/manifest.json"]
    refused(cli, "publish v1 --out public", "has made 2 of these test tasks public already")
    refused(cli, "build --from public --icons icons --out again", "without its seed")


def test_a_look_alike_of_a_public_task_is_not_held_out(cli):
    for shape in (*shapes_in("v1", "train"), 30):
        draw(f"turned/other-{shape}", shape, turn=70)
    build("v2", "turned", seed="random", config="quick.toml", test_size=2)
    refused(cli, "publish v2 --out public", "or their look-alikes")


def test_a_secret_seed_stands_only_in_its_manifest(stored_history, cli):
    typed = 270415963807214659038172645091837465021
    lines = [
        f"build --extend v1 --icons more --seed {typed} --out v2",
        "audit v2 --against v1 --play 0",
        "diff v1 v2",
        "verify public --against v2",
    ]
    said = "".join(cli(line)[1] for line in lines)
    assert "matches the commitment" in said and str(typed) not in said and seed_of("v1") not in said
    assert holders_of(typed) == ["v2/manifest.json"]
    assert holders_of(seed_of("v1")) == ["v1/manifest.json", "v2/manifest.json"]
    manifest = json.loads(Path("v2/manifest.json").read_text())
    assert (manifest["recipe"]["seed"], manifest["private"]) == (str(typed), True)
    assert json.loads(Path("build/audit/audit.json").read_text())["release"]["private"]


def test_an_extension_in_place_can_be_repeated_and_its_earlier_copy_verified(cli):
    line, digest = "build --extend v1 --icons more --test-size 3 --out v1", rota.load("v1").digest
    assert cli(line)[0] == 0
    before = files_of(Path("v1"))
    status, said = cli(line)
    assert status == 0 and "left as it is" in said
    assert files_of(Path("v1")) == before and rota.load("v1").manifest["parent"]["digest"] == digest
    assert len(shapes_in("v1", "test")) == 3 and cli("verify public --against v1")[0] == 0


@pytest.mark.parametrize("replace", [None, True])
def test_of_two_extensions_in_place_at_once_the_later_is_refused(cli, replace):
    slower = start_run(GRAPH, {"icons": ["others"], "extend": "v1", "out": "v1", "replace": replace})
    run_stages(slower, list(GRAPH.stages)[:-1])
    assert cli("build --extend v1 --icons more --out v1")[0] == 0
    with pytest.raises(rota.RotaError, match="was replaced during the build"):
        run_stages(slower, ["release"])
    assert {"star-10", "star-11"} < set(sides_of("v1"))


def test_a_release_that_appears_during_a_build_is_not_replaced(cli):
    slower = start_run(
        GRAPH, {"icons": ["others"], "config": "quick.toml", "seed": seed_of("v1"), "out": "new"}
    )
    run_stages(slower, list(GRAPH.stages)[:-1])
    shutil.copytree("v1", "new")
    with pytest.raises(rota.RotaError, match="would lose, change or move 5 of its tasks"):
        run_stages(slower, ["release"])


def test_dagster_goes_through_the_same_rule(cli):
    options = {"icons": ["others"], "seed": "random", "out": "v1", "workers": 1}
    config = {"resources": {"build": {"config": options}}}
    result = dg.materialize([*ASSETS, *CHECKS], config, resources=defs.resources, raise_on_error=False)
    (failure,) = result.get_step_failure_events()
    assert "add `replace: true`" in failure.step_failure_data.user_failure_data.description


@pytest.mark.parametrize("damaged", ["manifest.json", "meshes/part-00000.parquet"])
def test_a_damaged_release_is_replaced_only_by_itself(cli, damaged):
    before, seed = files_of(Path("v1")), seed_of("v1")
    Path("v1", damaged).write_text("{")
    with pytest.raises(rota.RotaError, match="--replace"):
        build("v1", "icons", seed=seed, config="quick.toml", test_size=1)
    build("v1", "icons", seed=seed, config="quick.toml", test_size=2)
    assert files_of(Path("v1")) == before


def test_what_was_avoided_stays_avoided_and_out_of_every_copy(cli):
    draw("others/twin", 0, turn=50)
    assert cli("build --icons others --config quick.toml --avoid v1 --out first")[0] == 0
    shutil.rmtree("v1")
    build("second", extend="first", config=quick_recipe("icons.avoid = []\n"))
    draw("more/late-twin", 1, turn=100)
    assert cli("build --extend second --icons more --out third")[0] == 0
    assert rejects_of("third")["late-twin"][0] == "avoided" and "star-10" in sides_of("third")
    assert cli("publish third --out whole")[0] == cli("verify whole")[0] == 0
    assert rejects_of("whole") == {} and holders_of("star-1 ", "whole") == holders_of("twin", "whole") == []
    assert not Path("whole/avoided.parquet").exists()


def test_a_stored_private_release_stays_private_and_asks_once_for_what_it_avoided(cli):
    stored = DATA / "private"
    assert rota.load(stored / "release").private and not rota.load(stored / "public").private
    assert cli(f"verify {stored / 'public'} --against {stored / 'release'}")[0] == 0
    assert cli(f"publish {stored / 'release'} --out copy")[0] == 0
    assert rota.load("copy").manifest["held_out"] == rota.load(stored / "public").manifest["held_out"]
    draw("late/twin", 11, turn=20)
    refused(cli, f"build --extend {stored / 'release'} --icons late --out v3", "--avoid once more")
    build("v3", extend=str(stored / "release"), avoid=[str(stored / "avoided")])
    build("v4", "late", extend="v3")
    assert rejects_of("v4")["twin"][0] == "avoided" and seed_of("v4") == str(seed_of(stored / "release"))
    assert tasks_of("v4") == tasks_of(stored / "release")
    assert sorted(rota.load("v4").table(["added_in"])[0].to_pylist()) == [1, 1, 1, 1, 1, 2]
    assert cli(f"verify {stored / 'public'} --against v4")[0] == 0


def test_no_copy_is_published_around_a_release(cli):
    shutil.copytree("v1", "public/kept/v1")
    refused(cli, "publish v1 --out public", "holds the release public/kept/v1")


@pytest.mark.parametrize(
    "command",
    [
        *("audit v1", "eval --release v1 --policy blind", "questions --release v1"),
        *("export --release v1 --split test", "serve v1 --entrant lab --port 0"),
    ],
)
def test_nothing_that_shows_the_test_split_is_written_into_the_copy(cli, command):
    refused(cli, f"{command} --out public/more/here", "inside the published copy")


def test_nor_is_a_test_tasks_picture_or_a_private_builds_cache(cli):
    task_id = rota.load("v1").task_ids("test")[0]
    refused(cli, f"show {task_id} --release v1 --out public/a.png", "inside the published copy")
    refused(cli, "build --extend v1 --out v2 --cache public/cache", "inside the published copy")


def test_nor_are_answers_to_its_questions_or_a_persons_play(cli):
    assert cli("questions --release v1 --count 1 --out asked")[0] == 0
    for command in ("eval --questions asked --model mockllm/model", "play --release v1 --port 0"):
        refused(cli, f"{command} --out public/run", "inside the published copy")


def test_a_report_goes_into_the_copy_only_without_the_test_tasks(cli):
    assert cli("eval --release v1 --policy blind --out run")[0] == 0
    refused(cli, "report run --show-test-tasks --out public/report", "inside the published copy")
    assert cli("eval --release v1 --policy blind --split train --limit 1 --out public/run")[0] == 0


def test_a_copy_is_not_replaced_by_one_that_has_its_test_tasks_in_train(cli):
    seen = f"star-{shapes_in('v1', 'test')[0]}"
    assert cli(f"build --extend v1 --icons others --exclude {seen} --test-size 2 --out renewed")[0] == 0
    assert cli("build --extend renewed --icons more --test-size 3 --out v3")[0] == 0
    assert cli("build --extend renewed --icons more --out forgotten")[0] == 0
    assert cli("publish renewed --out public")[0] == cli("publish v3 --out public")[0] == 0
    refused(cli, "publish forgotten --out public", "holds out test tasks that this release does not")


def test_a_rebuild_forgets_no_retired_task_and_no_credit(cli):
    assert cli(f"build --extend v1 --exclude star-{shapes_in('v1', 'test')[0]} --out v2")[0] == 0
    refused(cli, "build --extend v1 --icons more --out v2", "would forget that it has retired")
    assert cli(f"{FIRST} --author Acme")[0] == 0
    refused(cli, FIRST, "would drop the author")


def test_repeating_an_earlier_extension_in_place_changes_nothing(cli):
    for icons in ("more", "others"):
        assert cli(f"build --extend v1 --icons {icons} --out v1")[0] == 0
    before = files_of(Path("v1"))
    assert cli("build --extend v1 --icons more --out v1")[0] == 0 and files_of(Path("v1")) == before
