"""The canvas on which every icon is read, and the thresholds of the rule for what counts as the icon."""

CANVAS = 1024.0

# These lie between the values that people type.
FAINTEST = 0.065  # an opacity, or a difference from the background, up to this is nothing
WHITE = 0.923  # a colour with every channel above this is white
WHOLE_CANVAS = 0.999  # the share of the canvas that a background covers
KNOCK_OUT_SHARE = 0.02  # a white area is a knock-out if more than this share of it hides darker paint
