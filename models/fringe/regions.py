"""The fringe order, decided by regions: patches merge unless their evidence conflicts.

Each patch starts at the order that its witnesses like best. Neighbours that then form one surface become a
region, and a region gives way to a larger neighbour when their shared border outweighs its own evidence. So
a shadowed cheek follows the face, while an object that merely touches another in the picture keeps its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import connected_components

from models.fringe.patches import Borders, Patches, find_patches
from models.fringe.view import View
from models.fringe.witness import Candidates, Testimony

CHANCE_MATCH = 0.25  # what a wrong order scores by luck
BORDER_WORTH = 1.5  # a border of one cell outweighs this many perfectly matching cells
LONG_BORDER_WORTH = 0.3  # and a flawless one as long as the region is wide, this much in its rate of matches
MAX_BORDER_WORTH = 0.4
BENEFIT_OF_DOUBT = 0.8  # an unseen cell counts as this share of the region's best rate of matches
MIN_GRIP = 0.7  # without evidence, a region follows only a border this long, as a share of its width
MAX_SEAM = 1.2  # likewise as a share of a region's width
MAX_WEAK_SEAM = 0.3
WEAK_SHARE = 0.75  # of the scene's rate of matches
MIN_STRETCH_CELLS = 60  # smaller unconfirmed stretches are rims and creases
MIN_HOLD = 2  # an unconfirmed stretch's border with its own region, over that with a rival
MIN_WALL_SHARE = 0.03  # of the lit cells
MIN_SEEN_SHARE = 0.3
MIN_CONFIRMING_MATCH = 0.15
DEEPER_RIVAL_ALLOWANCE = 1.15  # the deeper a surface, the more of it is hidden, which looks like a mismatch
MIN_LEAD = 0.03
LEAD_OF_ONE_CELL = 1.5  # the lead needed falls from this with the square root of the evidence
# A merger is never undone, so the surest borders go first: the least weight that joins, round by round.
JOINING_WEIGHTS = (1.0, 1.0, 1.0, 0.7, 0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False)
class _Regions:
    of_patch: np.ndarray
    choice: np.ndarray  # for each patch, an index into the orders
    trusted: np.ndarray  # for each region
    support: np.ndarray  # for each region, how many of its cells match
    ambiguous: np.ndarray  # for each region: it matches well, but so does a rival order
    weak: np.ndarray  # for each region: it matches far worse than the scene does
    unconfirmed: np.ndarray  # for each patch: no witness bears it out
    evidence: np.ndarray  # (patches, orders): cells that match, plus 1j times cells seen


def cell_orders(view: View, witnesses: Sequence[View]) -> tuple[np.ndarray, float]:
    """Each cell's order as float32, NaN where in doubt; and the witnesses' worst misalignment in pixels."""
    if not witnesses or not view.cell_lit.any():
        return np.full(view.cell_lit.shape, np.nan, np.float32), 0.0
    patches = find_patches(view)
    candidates = Candidates.of(view, patches)
    testimonies = [Testimony(candidates, witness) for witness in witnesses]
    regions = _decide(candidates, testimonies)
    cameras = [testimony for testimony in testimonies if testimony.from_elsewhere]
    if cameras:  # Now that the large surfaces are known, so is what they hide from the other camera.
        rank = (regions.support.argsort().argsort() + 1).astype(np.int32)
        region = regions.of_patch[patches.owners]
        choice = np.clip(regions.choice, 0, len(candidates.orders) - 1)[patches.owners]
        for testimony in cameras:
            testimony.discount_taken(choice, rank[region], regions.trusted[region])
        regions = _decide(candidates, testimonies)
    sure = regions.trusted[regions.of_patch] & ~_on_seams(patches, regions)
    sure &= ~(regions.unconfirmed & patches.on_edge) & ~_blank_walls(candidates, regions)
    sure &= ~_offcuts(patches, regions)[regions.of_patch]
    orders = np.where(sure, candidates.orders[0] + regions.choice, np.nan)
    misalignment_px = max(testimony.misalignment_px for testimony in testimonies)
    return np.r_[orders, np.nan].astype(np.float32)[patches.labels], misalignment_px


def _decide(candidates: Candidates, testimonies: list[Testimony]) -> _Regions:
    match = candidates.by_patch(np.sum([testimony.match for testimony in testimonies], axis=0))
    seen = candidates.by_patch(np.sum([testimony.seen for testimony in testimonies], axis=0))
    # As one number, the two are pooled at once.
    evidence = (match + 1j * seen) / np.float32(len(testimonies))
    of_patch, choice, pooled = _merge(evidence, candidates.patches)
    chosen = evidence[np.arange(len(choice)), np.clip(choice, 0, evidence.shape[1] - 1)]
    unconfirmed = chosen.real < MIN_CONFIRMING_MATCH * np.maximum(
        chosen.imag, candidates.patches.sizes / len(testimonies)
    )

    own = pooled.shape[1] // 2
    match, seen = pooled[:, own].real * len(testimonies), pooled[:, own].imag * len(testimonies)
    needed = MIN_LEAD + LEAD_OF_ONE_CELL / np.sqrt(np.maximum(seen, 1e-6))
    rate, rival = _rates(pooled, candidates)
    trusted = rate - np.maximum(rival, CHANCE_MATCH) > needed
    weak = rate * seen[trusted].sum() < WEAK_SHARE * match[trusted].sum()
    ambiguous = ~trusted & (rival > 2 * CHANCE_MATCH)
    return _Regions(of_patch, choice, trusted, match, ambiguous, weak, unconfirmed, evidence)


def _rates(pooled: np.ndarray, candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
    """For each row of evidence, the rate of matches at its own order, the middle one, and at its best rival.

    Rates, not sums: an order that puts less of a flat wall in view is no less likely for that.
    """
    own, seen = pooled.shape[1] // 2, pooled.imag
    rate = pooled.real / np.maximum(seen, 1e-6)
    rivals = np.where(seen > MIN_SEEN_SHARE * seen[:, [own]], rate, 0)
    rivals[:, np.s_[own:] if candidates.deeper_with_order else np.s_[:own]] *= DEEPER_RIVAL_ALLOWANCE
    rivals[:, own] = 0
    return rate[:, own], rivals.max(axis=1)


def _blank_walls(candidates: Candidates, regions: _Regions) -> np.ndarray:
    """Large, flawless sheets that a rival order suits as well, or that run on into an ambiguous region.

    At a wrong order a wall can meet the objects before it, and would then share in their trust.
    """
    patches, count = candidates.patches, regions.evidence.shape[1]
    borders = patches.borders
    ends = np.stack([borders.first, borders.second])
    within, flawless = np.equal(*regions.of_patch[ends]), borders.weight > 1
    sheet = _groups(len(patches.sizes), *ends[:, within & flawless])
    sizes = np.bincount(sheet, patches.sizes)
    large = sizes > MIN_WALL_SHARE * sizes.sum()
    if not large.any():
        return np.zeros(len(sheet), bool)
    members = np.flatnonzero(large[sheet])
    choice, walls = np.clip(regions.choice[members], 0, count - 1), (large.cumsum() - 1)[sheet[members]]
    rate, rival = _rates(_pool(regions.evidence[members], choice, walls, count - 1), candidates)
    seams = ends[:, ~within & flawless]
    lengths = np.bincount(
        sheet[seams].ravel(), regions.ambiguous[regions.of_patch[seams[::-1]]].ravel(), len(sizes)
    )
    in_doubt = large & (lengths > MAX_WEAK_SEAM * np.sqrt(sizes))
    in_doubt[large] |= rival > np.maximum(rate, 2 * CHANCE_MATCH)
    doubted, links = in_doubt[sheet], ends[:, within & (borders.weight > 0.8)]
    for _ in range(2):  # A sheet's own rim is not flawless.
        doubted[links[:, doubted[links].any(axis=0)]] = True
    return np.asarray(doubted)


def _pool(table: np.ndarray, choice: np.ndarray, groups: np.ndarray, reach: int) -> np.ndarray:
    """Sum rows by group, each slid so that its chosen column lands at `reach`, with as many either side."""
    count, width = table.shape
    padded = np.zeros((count, width + 2 * reach), table.dtype)
    padded[:, reach : reach + width] = table
    slid = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=1)[np.arange(count), choice]
    members = csc_array((np.ones(count, np.float32), groups, np.arange(count + 1, dtype=groups.dtype)))
    return np.asarray(members @ slid.view(np.float32)).view(table.dtype)


def _merge(evidence: np.ndarray, patches: Patches) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each patch's region and order, and each region's evidence with its own order in the middle column."""
    reach = evidence.shape[1] - 1
    borders, sizes = patches.borders, patches.sizes.astype(float)
    of_patch, choice = np.arange(len(evidence)), np.zeros(len(evidence), int)
    moves, centre = (evidence.real - CHANCE_MATCH * evidence.imag).argmax(axis=1), 0
    for least in JOINING_WEIGHTS:
        choice += moves[of_patch]
        # From here on a jump is how far the two sides' orders are from forming one surface.
        jump = borders.jump + moves[borders.first] - moves[borders.second]
        joined = (jump == 0) & (borders.weight > least)
        groups = _groups(len(evidence), borders.first[joined], borders.second[joined])
        evidence, centre = _pool(evidence, centre + moves, groups, reach), reach
        of_patch, sizes = groups[of_patch], np.bincount(groups, sizes)
        first, second = groups[borders.first], groups[borders.second]
        open_ = (first != second) & (np.abs(jump) <= reach)
        borders = Borders(first[open_], second[open_], jump[open_], borders.weight[open_])
        moves = _best_moves(evidence, sizes, borders)
        if not moves.any() and not least:
            break
    return of_patch, choice, evidence


def _best_moves(evidence: np.ndarray, sizes: np.ndarray, borders: Borders) -> np.ndarray:
    """Each region's change of order. Only the smaller of two neighbours yields, so that they never swap."""
    width, own = evidence.shape[1], evidence.shape[1] // 2
    first_yields = sizes[borders.first] <= sizes[borders.second]
    mover = np.where(first_yields, borders.first, borders.second)
    move = np.where(first_yields, -borders.jump, borders.jump)
    pull, flawless = (
        np.bincount(mover * width + move + own, weights, evidence.size).reshape(-1, width)
        for weights in (borders.weight, borders.weight > 1)
    )
    across = np.sqrt(sizes)[:, None]

    match, seen = evidence.real, evidence.imag
    most_seen = seen.max(axis=1, keepdims=True)
    rate = (seen > MIN_SEEN_SHARE * most_seen) * match / np.maximum(seen, 1e-6)
    doubt = np.maximum(BENEFIT_OF_DOUBT * rate.max(axis=1, keepdims=True), CHANCE_MATCH)
    gains = match + doubt * (most_seen - seen) + BORDER_WORTH * pull
    gains += most_seen * np.minimum(LONG_BORDER_WORTH * flawless / across, MAX_BORDER_WORTH)
    gains *= (rate > 2 * CHANCE_MATCH) | (pull > MIN_GRIP * across) | (np.arange(width) == own)
    gains[:, own] += 1e-3
    return np.asarray(gains.argmax(axis=1) - own)


def _on_seams(patches: Patches, regions: _Regions) -> np.ndarray:
    """Where one surface seems to run on into another at a different order, which cannot both be right.

    The true edge may lie inside the patches on either side. A long seam puts the lesser region in doubt.
    """
    borders, trusted = patches.borders, regions.trusted[regions.of_patch]
    broken = regions.choice[borders.second] != regions.choice[borders.first] + borders.jump
    broken &= trusted[borders.first] & trusted[borders.second] & (borders.weight > 0.5)
    sides = np.stack([borders.first[broken], borders.second[broken]])
    first, second = regions.of_patch[sides]
    sizes = np.bincount(regions.of_patch, patches.sizes)
    lesser = np.where(sizes[first] < sizes[second], first, second)
    lengths = np.bincount(lesser, borders.weight[broken] > 0.8, len(sizes))
    doubted = lengths > np.where(regions.weak, MAX_WEAK_SEAM, MAX_SEAM) * np.sqrt(sizes)
    seams = doubted[regions.of_patch]
    seams[sides] = True
    return np.asarray(seams | _adrift(patches, regions, broken))


def _offcuts(patches: Patches, regions: _Regions) -> np.ndarray:
    """Weak regions that run on into an ambiguous one: they are parts of it, and no surer."""
    borders, sizes = patches.borders, np.bincount(regions.of_patch, patches.sizes)
    ends = regions.of_patch[np.stack([borders.first, borders.second])[:, borders.weight > 0.8]]
    lengths = np.bincount(ends.ravel(), regions.ambiguous[ends[::-1]].ravel(), len(sizes))
    return np.asarray(regions.weak & (lengths > MAX_WEAK_SEAM * np.sqrt(sizes)))


def _adrift(patches: Patches, regions: _Regions, broken: np.ndarray) -> np.ndarray:
    """Stretches that no witness bears out, and that could as well follow another region.

    A wall that an object hides from the other camera can seem to run on into that object's rim.
    """
    borders, loose = patches.borders, regions.unconfirmed
    ends = np.stack([borders.first, borders.second])
    within = np.equal(*regions.of_patch[ends])
    joined = within & loose[ends].all(axis=0) & (borders.weight > 0.8)
    stretch = _groups(len(loose), *ends[:, joined])
    sizes = np.bincount(stretch, patches.sizes)
    flawless = borders.weight > 1
    hold, rival = (
        np.bincount(stretch[ends[:, chosen]].ravel(), minlength=len(sizes))
        for chosen in (flawless & within & ~joined, flawless & broken)
    )
    adrift = (sizes > MIN_STRETCH_CELLS) & (hold < MIN_HOLD * rival)
    return np.asarray(loose & adrift[stretch])


def _groups(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, a number that it shares with all that these links join it to."""
    links = csr_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])
