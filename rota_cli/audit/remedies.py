"""What would mend a finding. The audit makes its one next step of these."""

from collections.abc import Sequence
from dataclasses import dataclass

# A release does not record where icons or other releases lie, so these stand for the user's paths.
ICONS, OTHER_RELEASE = "MY_ICONS", "OTHER_RELEASE"
PARENT_RELEASE, PRIVATE_RELEASE, AVOIDED_RELEASE = "PARENT_RELEASE", "PRIVATE_RELEASE", "AVOIDED_RELEASE"


@dataclass(frozen=True)
class AuditRemedy:
    """Words that can follow "To", and one of three ways.

    An extension can `retire` tasks and `enlarge` the test split, for several findings at once. `options` are
    those of a build that does not extend the release, and so leaves nothing for an extension to mend.
    """

    words: str
    options: Sequence[str] = ()
    retire: Sequence[str] = ()
    enlarge: bool = False


FRESH_BUILD = AuditRemedy(
    f"build a private set of the paper's difficulty, from your own icons in {ICONS}",
    ["--icons", ICONS, "--like", "published", "--avoid", "published", "--seed", "random"],
)
