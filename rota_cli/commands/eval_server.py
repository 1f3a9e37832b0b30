"""`rota eval --server`: play an entry of a hosted benchmark, and say how it stands."""

import argparse
import json
import tempfile
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path

from rota.errors import RotaError
from rota.files.locks import is_vacant, own_folder
from rota.files.writing import write_durably
from rota_cli.tools.run_summary import about_errors, print_estimate
from rota_eval.game import Usage
from rota_eval.hosting.client import Client
from rota_eval.hosting.remote import RemoteSession
from rota_eval.models.launch import ready_to_play
from rota_eval.models.setup import ModelSetup
from rota_eval.players.policies import load_fair_policy
from rota_eval.runs.spending import changes_underway, cost_of
from rota_eval.turns import Visibility

_RESULT = "entry.json"


def play_on_server(arguments: argparse.Namespace, visibility: Visibility, setup: ModelSetup | None) -> int:
    """Let the model, or else the policy, play what the entrant has left. Return the exit code."""
    with ExitStack() as stack:
        client = stack.enter_context(closing(Client(arguments.server)))
        session = RemoteSession(
            client, visibility, arguments.seed, arguments.split == "train", arguments.limit
        )
        stack.callback(session.progress.close)
        if setup and "dry_run" in arguments:
            return print_estimate(setup, visibility, len(session.pending))
        policy, runner = (None, ready_to_play(setup)) if setup else (load_fair_policy(arguments.policy), None)
        out = arguments.out or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(own_folder(out, "eval", lambda: _check_folder(out)))
        record = session.standing.model_dump(include={"entrant", "track", "entry", "episodes"})
        if not (out / _RESULT).exists():  # or it may hold a score
            write_durably(out / _RESULT, json.dumps(record, indent=2).encode())
        if runner:
            runner.play(session, out)
        elif policy:
            session.play_with(policy)
        session.progress.close()
        _print_played(session)
        if session.practice:
            solved = sum(it.outcome == "solved" for it in session.played)
            print(f"Solved {solved:,} of them. Practice does not count, and the server keeps none of it.")
        elif score := session.close_if_played():
            write_durably(out / _RESULT, json.dumps(record | score.model_dump(), indent=2).encode())
            print(f"{score.sentence()}\nThe leaderboard is at {client.url}/")
        else:
            form = json.dumps({"entry": session.standing.entry, "give_up": True})
            print("The entry stays open until every episode has ended, and has no score before that.")
            print(f"To count the rest as failures, POST {form} to {client.url}/api/close with your token.")
        if errors := [str(it.end_detail) for it in session.played if it.early_end == "error"]:
            raise RotaError(f"{len(errors)} episodes met an error. {about_errors(errors)}")
    return 0


def _check_folder(folder: Path) -> None:
    if not (is_vacant(folder, (f".{_RESULT}",)) or (folder / _RESULT).is_file()):
        raise RotaError(
            f"{folder} exists and is not from `rota eval --server`. Give --out a new or empty folder."
        )


def _print_played(session: RemoteSession) -> None:
    standing, ends = session.standing, Counter(it.early_end for it in session.played)
    what = "practice" if session.practice else f"entry {standing.entry} of {standing.entries}"
    print(f"{standing.entrant}, {what}: played {len(session.played) - ends['error']:,} episodes now.")
    if ends["invalid_reply"]:
        print(f"WARNING: {ends['invalid_reply']:,} of them were given up, after three replies with no move.")
    for sentence in changes_underway(session.notes, "episodes"):
        print(sentence)
    spent = Usage()
    for it in session.played:
        spent.add(**{name: count for name, count in asdict(it.usage).items() if count is not None})
    for name, count in (asdict(spent) | {"cost_usd": cost_of(spent, session.notes)}).items():
        if count is not None:
            print(f"{name}: {round(count, 3):,}")
