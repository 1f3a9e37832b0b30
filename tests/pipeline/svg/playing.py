"""Chromium's picture of a file while it plays. An image cannot be wound forward, so it goes in a page."""

import io

from PIL import Image

SIDE = 288

_SHOW = """([text, side, moments]) => {
    document.body.style.margin = 0;
    document.body.replaceChildren();
    const copies = moments.map(() => {
        const holder = document.body.appendChild(document.createElement("div"));
        holder.style.cssText = `float:left;overflow:hidden;width:${side}px;height:${side}px`;
        const root = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
        for (const name of ["width", "height"]) root.setAttribute(name, side);
        // Each copy has its own ids and styles.
        return holder.attachShadow({mode: "open"}).appendChild(root);
    });
    return new Promise(done => setTimeout(() => done(copies.forEach((root, at) => {
        root.pauseAnimations();
        root.setCurrentTime(moments[at]);
        for (const animation of root.getRootNode().getAnimations()) {
            if (animation.playState == "paused") continue;
            animation.pause();
            animation.currentTime = 1000 * moments[at];
        }
    }))));
}"""


def frames_at(page, data, moments):
    """An RGBA picture for each of up to four moments, in seconds."""
    page.evaluate(_SHOW, [data.decode(), SIDE, list(moments)])
    clip = {"x": 0, "y": 0, "width": SIDE * len(moments), "height": SIDE}
    row = Image.open(io.BytesIO(page.screenshot(clip=clip, omit_background=True))).convert("RGBA")
    return [row.crop((left, 0, left + SIDE, SIDE)) for left in range(0, row.width, SIDE)]
