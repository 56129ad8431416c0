"""The geometry of a lens."""

import math


def focal_px(width_px: int, field_of_view_deg: float) -> float:
    return width_px / 2 / math.tan(math.radians(field_of_view_deg) / 2)
