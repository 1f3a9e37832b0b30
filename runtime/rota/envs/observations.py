"""What an env shows: which views, at what size, and whether as a dict or as one array."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from gymnasium import spaces

from rota.arrays import Bytes, Floats, Ints, Words
from rota.kernels.ragged import Ragged
from rota.protocol import IMAGE_SIZE
from rota.render.images import VIEWS
from rota.render.shading import shaded_view
from rota.render.silhouette import WORDS, Silhouettes, unpack
from rota.render.small_views import Shorts, average_blocks, draw_small, find_walls, make_grid

# The pixels of a block are counted in one byte, so a block cannot be much wider than at this size.
SMALLEST_SIZE = 24

_grid = cache(make_grid)
# For each solid and size, what never changes: its walls and its small target.
_prepared: WeakKeyDictionary[Silhouettes, dict[int, tuple[Shorts, Bytes]]] = WeakKeyDictionary()


class Layout:
    """The checked options of an observation. Until `present`, pictures are (..., views, size, size)."""

    def __init__(self, size: int, views: Sequence[str], stack: bool) -> None:
        if not isinstance(size, int | np.integer) or not SMALLEST_SIZE <= size <= IMAGE_SIZE:
            raise ValueError(f"size is a whole number from {SMALLEST_SIZE} to {IMAGE_SIZE}, not {size!r}")
        names = (views,) if isinstance(views, str) else tuple(views)
        if not names or len(set(names)) < len(names) or not set(names) <= set(VIEWS):
            raise ValueError(f"views is one or more of {', '.join(VIEWS)}, each at most once, not {views!r}")
        self.size = int(size)
        self.views, self.stack = names, stack

    def space(self) -> spaces.Space[Any]:
        """Make the Gymnasium space of one observation."""
        shape = (self.size, self.size)
        if self.stack:
            return _picture_space(len(self.views), *shape)
        return spaces.Dict({name: _picture_space(*shape) for name in self.views})

    def empty(self, count: int) -> Bytes:
        """Make room for the pictures of `count` observations."""
        return np.empty((count, len(self.views), self.size, self.size), np.uint8)

    def present(self, pictures: Bytes) -> Any:
        """Turn the pictures of one observation, or of a batch, into what the user gets."""
        if self.stack:
            return pictures
        return {name: pictures[..., channel, :, :] for channel, name in enumerate(self.views)}


class ObservationPainter:
    """Draws the observations of `count` envs. Threads may call `draw` at once for different rows."""

    def __init__(self, layout: Layout, count: int) -> None:
        self._layout = layout
        self._channels = [layout.views.index(name) if name in layout.views else -1 for name in VIEWS]
        self._solids: dict[int, Silhouettes] = {}
        self._outlines = np.zeros((count, WORDS), np.uint64)
        self._walls = Ragged(count, (4,), np.int16)
        self._targets = np.zeros((count, layout.size, layout.size), np.uint8)

    def place(self, row: int, solid: Silhouettes) -> None:
        """Show this solid in this row from now on."""
        self._solids[row] = solid
        if self._layout.size == IMAGE_SIZE:
            self._targets[row] = unpack(solid.target)
        else:
            self._outlines[row] = solid.target
            self._walls[row], self._targets[row] = _prepare(solid, self._layout.size)

    def draw(self, rows: Ints, poses: Floats, silhouettes: Words, out: Bytes) -> None:
        """Fill `out[rows]`. `poses` has every row's pose, and `silhouettes` the packed pictures of `rows`."""
        layout = self._layout
        if layout.size < IMAGE_SIZE:
            solids = self._targets, self._outlines, self._walls.items, self._walls.lengths
            packed = silhouettes.view(np.uint8)
            draw_small(rows, poses, packed, *solids, *_grid(layout.size)[1:], out, *self._channels)
            return
        for row, bits in zip(rows.tolist(), silhouettes, strict=True):
            for channel, name in enumerate(layout.views):
                if name == "shaded":
                    out[row, channel] = shaded_view(self._solids[row].mesh, poses[row])
                else:
                    out[row, channel] = self._targets[row] if name == "target" else unpack(bits)


def _picture_space(*shape: int) -> spaces.Space[Any]:
    byte: Any = np.uint8  # Gymnasium's annotations differ from version to version
    return spaces.Box(0, 255, shape, byte)


def _shrink_silhouette(picture: Bytes, size: int) -> Bytes:
    grid, out = _grid(size), np.empty((1, 1, size, size), np.uint8)
    bits = np.packbits(picture > 127, bitorder="little")[None]
    average_blocks(bits, grid.starts, grid.block, out, np.zeros(1, np.int64), 0)
    return out.reshape(size, size)


def _prepare(solid: Silhouettes, size: int) -> tuple[Shorts, Bytes]:
    by_size = _prepared.setdefault(solid, {})
    if size not in by_size:
        target = unpack(solid.target)
        by_size[size] = find_walls(target), _shrink_silhouette(target, size)
    return by_size[size]


def shrink(
    observation: Mapping[str, Bytes], size: int, views: Sequence[str] = VIEWS, stack: bool = False
) -> Any:
    """Turn a full-size observation into what an env with these options shows.

    Use it to play a policy that was trained on small pictures under `rota eval`, which gives full ones:

        def player(turn):
            return policy(rota.shrink(turn.observation, size=64, stack=True))

    The silhouettes are exactly the env's. The shaded view is close to the env's, which is drawn small.
    """
    layout = Layout(size, views, stack)
    pictures, centres = layout.empty(1)[0], _grid(layout.size).centres
    for channel, name in enumerate(layout.views):
        if name not in observation:
            raise ValueError(f"the observation has no {name} view; it has {', '.join(observation)}")
        full = np.asarray(observation[name])
        if full.shape != (IMAGE_SIZE, IMAGE_SIZE) or full.dtype != np.uint8:
            raise ValueError(
                f"the {name} view must be ({IMAGE_SIZE}, {IMAGE_SIZE}) uint8, not {full.shape} {full.dtype}"
            )
        is_shaded = name == "shaded"
        pictures[channel] = full[np.ix_(centres, centres)] if is_shaded else _shrink_silhouette(full, size)
    return layout.present(pictures)
