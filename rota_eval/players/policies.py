"""The baselines, and the loading of a user's own player."""

import hashlib
import importlib
import operator
import os
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from rota.actions import COARSE_ACTIONS, ROTATION_COUNT, ROTATIONS, STOP, compose, inverse_action
from rota.code_version import own_code_version
from rota.errors import RotaError
from rota.release.manifest import file_sha256
from rota_eval.game import Game, Seat
from rota_eval.players.probe import Probe, draw
from rota_eval.records import Decision
from rota_eval.turns import Player

Policy = Callable[[Game], Decision]
# One that needs nothing but what a model sees, and so can play on a server.
FairPolicy = Callable[[Seat], Decision]

_OUR_PACKAGES = ("rota", "rota_cli", "rota_eval")
# Other files, such as a log or a cache of replies, may change while the player stays the same.
_WEIGHTS = {
    *(".pt", ".pth", ".bin", ".ckpt", ".safetensors", ".npy", ".npz", ".zip", ".pkl", ".pickle", ".joblib"),
    *(".onnx", ".h5", ".keras", ".msgpack", ".gguf"),
}


def _random(game: Seat) -> Decision:
    return Decision(draw(game.rng, ROTATION_COUNT))


def _blind(game: Seat) -> Decision:
    return Decision(COARSE_ACTIONS[draw(game.rng, len(COARSE_ACTIONS))])


def _random_rollback(game: Game) -> Decision:
    if game.decisions and game.ious[-1] < game.ious[-2]:
        return Decision(inverse_action(game.decisions[-1].action))
    return _random(game)


def _iou_greedy(game: Game) -> Decision:
    return Decision(int(game.task.iou(compose(ROTATIONS, game.episode.pose)).argmax()))


def _pose_greedy(game: Game) -> Decision:
    # Rounded, so that the first of two equal moves wins on every CPU.
    return Decision(int(game.task.pose_error(compose(ROTATIONS, game.episode.pose)).round(6).argmin()))


def _reference(game: Game) -> Decision:
    path = (*game.task.reference_path, STOP)
    return Decision(path[len(game.decisions)])


def _from_pictures(new_player: Callable[[], Player]) -> FairPolicy:
    """Make a policy that gives each episode a new player, and shows it only what a model would see."""
    players: WeakKeyDictionary[Seat, Player] = WeakKeyDictionary()

    def decide(game: Seat) -> Decision:
        if game not in players:
            players[game] = new_player()
        answer = players[game](game.turn())
        return answer if isinstance(answer, Decision) else Decision(answer)

    return decide


def _geometry() -> Player:
    # Imported on demand, because its libraries are slow to load.
    from rota_eval.players.geometry import play

    return play


_FAIR_BASELINES: dict[str, FairPolicy] = {
    "random": _random,
    "blind": _blind,
    "probe": _from_pictures(Probe),
    "geometry": _from_pictures(_geometry),
}
BASELINES: dict[str, Policy] = {
    **_FAIR_BASELINES,
    "random-rollback": _random_rollback,
    "iou-greedy": _iou_greedy,
    "pose-greedy": _pose_greedy,
    "reference": _reference,
}


def load_fair_policy(name: str) -> FairPolicy:
    """Return a baseline that plays from pictures, or load a `Player` as `module:name` or `file.py:name`."""
    if name in _FAIR_BASELINES:
        return _FAIR_BASELINES[name]
    if name in BASELINES:
        raise RotaError(
            f"{name} reads the task itself, which a server never sends. "
            f"Give one of {', '.join(_FAIR_BASELINES)}, or your own as module:name."
        )
    player = _load_player(name)

    def decide(game: Seat) -> Decision:
        turn, start = game.turn(), time.perf_counter()
        try:
            answer = player(turn)
        except Exception as error:
            raise RotaError(
                f"{name} failed on turn {turn.frame.number} of {game.episode_id}: {_located(error)}. "
                "Finished episodes are kept. The same command carries on, if the player is unchanged."
            ) from error
        return replace(_checked(answer, name), seconds=time.perf_counter() - start)

    return decide


def load_and_hash(name: str) -> tuple[Policy, str]:
    """Load a user's player, and hash the user's code in it and the weights that it opens as it loads."""
    weights: set[Path] = set()
    is_loading = True

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if is_loading and event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            path = Path(str(arguments[0]))
            if path.suffix in _WEIGHTS and not {"site-packages", "dist-packages"} & set(path.parts):
                weights.add(path.absolute())

    sys.addaudithook(note)  # a hook cannot be removed, only silenced
    try:
        policy = load_fair_policy(name)
    finally:
        is_loading = False
    code = own_code_version(_module_of(name), _OUR_PACKAGES)
    hashes = sorted({file_sha256(path) for path in weights if path.is_file()})
    return policy, hashlib.sha256(" ".join([code, *hashes]).encode()).hexdigest()


def _module_of(name: str) -> str:
    source = name.rpartition(":")[0]
    return Path(source).stem if source.endswith(".py") else source


def _load_player(name: str) -> Player:
    source, _, attribute = name.rpartition(":")
    if not source or not attribute:
        raise RotaError(
            f"There is no policy {name!r}. Give one of {', '.join(BASELINES)}, or your own as module:name."
        )
    is_file = source.endswith(".py")
    if is_file and not Path(source).is_file():
        raise RotaError(f"Cannot load the player {name}: there is no file {source}.")
    # An installed command, unlike `python`, does not look in the working folder.
    sys.path.insert(0, str(Path(source).resolve().parent if is_file else Path.cwd()))
    try:
        module = importlib.import_module(_module_of(name))
        if is_file and Path(getattr(module, "__file__", None) or "").resolve() != Path(source).resolve():
            raise ImportError(f"Python takes that name for {module}, so rename the file")
        found = getattr(module, attribute)
        player: Player = found() if isinstance(found, type) else found
    except Exception as error:
        raise RotaError(f"Cannot load the player {name}: {_located(error)}.") from error
    if not callable(player):
        raise RotaError(f"{name} is not a player: it must be a function of a turn, or a class with __call__.")
    return player


def _checked(answer: Any, name: str) -> Decision:
    decision = answer if isinstance(answer, Decision) else Decision(answer)
    try:
        action = -1 if isinstance(decision.action, bool) else operator.index(decision.action)
    except TypeError:
        action = -1
    if not 0 <= action <= STOP:
        raise RotaError(f"{name} returned {decision.action!r}; an action is a whole number from 0 to {STOP}.")
    if not all(isinstance(text, str | None) for text in (decision.cot, decision.reply)):
        raise RotaError(f"{name} returned a Decision whose cot or reply is not text.")
    return replace(decision, action=action)


def _located(error: Exception) -> str:
    """The error, and where in the user's code it arose."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = frame.filename == __file__ or "importlib" in frame.filename
    return f"{type(error).__name__}: {error}" + (
        "" if is_ours else f" ({frame.filename}, line {frame.lineno})"
    )
