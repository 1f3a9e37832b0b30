"""The published icons, their roster and their credits. A package only so that the wheel carries them."""
