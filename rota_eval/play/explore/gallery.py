"""A release's tasks and rejects, for browsing."""

from collections import Counter
from functools import cache

import numpy as np
from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from rota.protocol import MAX_DECISIONS, STAGNATION_LIMIT, SUCCESS_IOU
from rota.release import Release
from rota.release.schema import REJECTS_FILE
from rota.render.images import data_url, to_png
from rota.task import Task
from rota_eval.play.frames import scored_film
from rota_eval.play.routing import Json, Nothing, Refusal, api, paginate

_LISTED = ("task_id", "icon", "other_names", "split", "family", "reference_length")
_DETAILS = (*_LISTED, "source", "author", "license", "initial_iou", "published_length")


class Search(BaseModel):
    """The words typed into a list's search field, and the page of the list to show."""

    name: str = ""
    page: int = 1

    def matches(self, *texts: str | None) -> bool:
        """Tell whether every word typed is somewhere in the texts, in any letter case."""
        words = self.name.casefold().split()
        return all(word in " ".join(filter(None, texts)).casefold() for word in words)


class TaskSearch(Search):
    """The gallery's filters. One that is None lets every task through."""

    split: str | None = None
    length: int | None = None
    family: str | None = None


class RejectSearch(Search):
    """The filters of the list of rejected icons."""

    reason: str | None = None


def find_task(release: Release, task_id: str) -> Task:
    """Return a task of the release, or refuse the request with status 404."""
    if task_id not in release:
        raise Refusal(404, f"This release has no task {task_id}.")
    return release[task_id]


def _describe_reject(reject: Json) -> Json:
    """A reject has no picture if it cannot be drawn, or if its release is older than the column."""
    return reject | {"picture": reject["picture"] and data_url(reject["picture"]["bytes"])}


def gallery_routes(release: Release) -> list[BaseRoute]:
    """Return the routes that list a release's tasks and rejects, and give a task's details and pictures."""
    rows = sorted(release.table(_LISTED).to_pylist(), key=lambda row: row["task_id"])
    family_sizes = Counter(row["family"] for row in rows)
    family_icons = {row["family"]: row["icon"] for row in reversed(rows)}

    @cache
    def all_rejects() -> list[Json]:
        more = release.table(["other_names", "picture"], REJECTS_FILE).to_pylist()
        return [reject | rest for reject, rest in zip(release.rejects(), more, strict=True)]

    def task_in(request: Request) -> Task:
        return find_task(release, request.path_params["id"])

    def overview(request: Request, _: Nothing) -> Json:
        return {
            "tasks": len(rows),
            "budget": MAX_DECISIONS,
            "threshold": SUCCESS_IOU,
            "stagnation_limit": STAGNATION_LIMIT,
            "lengths": sorted({row["reference_length"] for row in rows}),
            "families": [
                {"family": family, "icon": family_icons[family], "tasks": size}
                for family, size in family_sizes.most_common()
                if size > 1
            ],
            "reasons": Counter(reject["reason"] for reject in all_rejects()).most_common(),
        }

    def tasks(request: Request, search: TaskSearch) -> Json:
        found = [
            row
            for row in rows
            if search.split in (None, row["split"])
            and search.length in (None, row["reference_length"])
            and search.family in (None, row["family"])
            and search.matches(row["icon"], row["task_id"], *row["other_names"] or ())
        ]
        return paginate(found, search.page, dict)

    def rejects(request: Request, search: RejectSearch) -> Json:
        found = [
            reject
            for reject in all_rejects()
            if search.reason in (None, reject["reason"])
            and search.matches(reject["source"], reject["icon"], *reject["other_names"] or ())
        ]
        return paginate(found, search.page, _describe_reject)

    def details(request: Request, _: Nothing) -> Json:
        task = task_in(request)
        return {
            **{name: getattr(task, name) for name in _DETAILS},
            "family_size": family_sizes[task.family],
            "reference": scored_film(task, task.reference_path),
        }

    def mesh(request: Request, _: Nothing) -> Json:
        task = task_in(request)
        vertices = task.vertices.astype(np.float64).round(4)
        return {"vertices": vertices.ravel().tolist(), "faces": task.faces.ravel().tolist()}

    def front(request: Request, _: Nothing) -> Response:
        return Response(to_png(task_in(request).silhouette(np.eye(3))), media_type="image/png")

    def icon(request: Request, _: Nothing) -> Response:
        return Response(release.icon_png(task_in(request).task_id), media_type="image/png")

    return [
        api("GET", "/release", Nothing, overview),
        api("GET", "/rejects", RejectSearch, rejects),
        api("GET", "/tasks", TaskSearch, tasks),
        api("GET", "/tasks/{id}", Nothing, details),
        api("GET", "/tasks/{id}/mesh", Nothing, mesh),
        api("GET", "/tasks/{id}/front.png", Nothing, front),
        api("GET", "/tasks/{id}/icon.png", Nothing, icon),
    ]
