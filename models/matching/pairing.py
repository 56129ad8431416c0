"""What two pictures have in common besides a face. The more it is, the more alike strangers look."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pairing:
    shift: float  # of the strangers' mean, in deviations of unrelated photos
    widening: float  # of their deviation


UNRELATED = Pairing(0.2, 1.12)
ONE_CAMERA = Pairing(0.6, 1.22)  # or without colour
ONE_STUDIO = Pairing(0.8, 1.26)  # one camera, pose and framing
ONE_HEAD = Pairing(2.85, 1.27)  # one camera, light and outline: a uniform may leave only the face to differ


@dataclass(frozen=True)
class PairingRange:
    """How pictures were taken sets the range, and the likeness of their outlines the place in it."""

    least: Pairing
    most: Pairing
    likeness_from: float = 0.66
    likeness_to: float = 0.82

    def at(self, likeness: float) -> Pairing:
        share = min(max((likeness - self.likeness_from) / (self.likeness_to - self.likeness_from), 0), 1)
        return Pairing(
            self.least.shift + share * (self.most.shift - self.least.shift),
            self.least.widening + share * (self.most.widening - self.least.widening),
        )


# Even a photo may have been taken where the terminal hangs, and its background may hide a shared outline.
AT_THE_TERMINAL = PairingRange(ONE_STUDIO, ONE_HEAD)
# These two open nothing.
COLOUR_PHOTO = PairingRange(UNRELATED, ONE_HEAD, 0.7, 0.88)
GREY_PHOTO = PairingRange(ONE_CAMERA, ONE_STUDIO)
