"""The benchmark's fixed numbers. docs/explanations/protocol.md explains them."""

SPHERE_RADIUS = 28.0
OUTLINE_RADIUS = 27.44

IMAGE_SIZE = 320
IMAGE_CENTRE = 160
SILHOUETTE_SCALE = 5.0
SHADED_SCALE = 4.5
PIXEL_HALF_SIDE = 0.4

# A point of the shaded view has the grey MIDDLE_GREY + GREY_PER_Z * z + GREY_PER_X * x, within limits.
MIDDLE_GREY, GREY_PER_Z, GREY_PER_X = 110, 6, 1.8
DARKEST, BRIGHTEST, BACKGROUND = 40, 235, 18

SUCCESS_IOU = 0.9
MAX_DECISIONS = 48
STAGNATION_LIMIT = 12

SYMMETRY_IOU = 0.98
