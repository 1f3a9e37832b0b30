"""Icons that a player could take for each other. The build, the audit and publishing all ask `matcher`."""

# Two targets are alike if they reach this IoU when turned or mirrored, unless the recipe says otherwise.
LOOK_ALIKE_IOU = 0.95
