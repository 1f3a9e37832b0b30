"""The options that `rota dev` hands to the code location, to be the defaults of every button."""

import json
import os
from typing import Any

from pipeline.config.options import Options, given
from pipeline.release.write.seeds import is_hidden, shown_seed
from rota.errors import RotaError

_VARIABLE = "ROTA_DEV_OPTIONS"


def as_environment(options: Options) -> dict[str, str]:
    """The variable that carries the options. Unlike a file or run config, it is stored nowhere."""
    return {_VARIABLE: json.dumps(given(options))}


def shown_defaults() -> dict[str, Any]:
    """The options as Dagster may show and store them, with a hash in place of a secret seed."""
    options = _handed()
    return given(options | {"seed": shown_seed(options.get("seed"))})


def with_real_seed(options: Options) -> Options:
    """Put back the secret seed that its hash stands for."""
    if not is_hidden(options["seed"]):
        return options
    if shown_seed(seed := _handed().get("seed")) != options["seed"]:
        raise RotaError(
            "This run's seed is a secret one that `rota dev` was not given. "
            "Set `seed` to random, which repeats the seed of the release in `out`."
        )
    return {**options, "seed": seed}


def _handed() -> dict[str, Any]:
    return dict(json.loads(os.environ.get(_VARIABLE, "{}")))
