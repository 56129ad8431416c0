import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from models.errors import Refusal
from models.matching.held import holding
from models.matching.papers import MAX_VIEWS, Papers
from models.matching.probe import make_probe
from models.matching.template import make_template
from models.shape.pose import Pose, Query
from models.shape.range_image import FACE
from models.shape.views import scan_sightings
from tests.models.shape.sitters import sighting


@pytest.fixture(scope="module")
def views(scans, networks):
    return [scan_sightings(scan, networks.finder) for scan in scans[:3]]


@pytest.fixture(scope="module")
def templates(views, networks):
    return [make_template(each, networks.embedder) for each in views]


@pytest.fixture(scope="module")
def papers(templates):
    return [Papers.unpack(template.papers) for template in templates]


def test_the_derivatives_agree_with_small_steps():
    points = np.random.default_rng(0).normal(0, 30, (3, 20)).astype(np.float32)
    pose = Pose(Rotation.from_rotvec([0.2, -0.4, 0.1]).as_matrix(), 0.8, np.array([60.0, 50.0]), 1 / 400)
    for part, size in enumerate([2e-3, 2e-3, 2e-3, 2e-3, 0.1, 0.1, 2e-5]):
        step = size * np.eye(7)[part]
        turn = Rotation.from_rotvec(step[:3]).as_matrix() @ pose.turn
        moved = Pose(turn, 0.8 * np.exp(step[3]), pose.middle_px + step[4:6], pose.nearness + step[6])
        seen = np.array([0.6, 0.8]) @ (moved.project(points) - pose.project(points))
        np.testing.assert_allclose(size * pose.changes(points, 0.6, 0.8)[part], seen, atol=2e-3)


def test_a_turn_is_measured_in_a_hard_light(heads, papers, networks):
    own = papers[0]
    front, turned = (
        Query(sighting(heads[0], networks.finder, yaw, 0, azimuth, 10, 0.95)).fitted(own.relief, own.basis)
        for yaw, azimuth in ((0, -20), (28, 50))
    )
    between = Rotation.from_matrix(turned.turn @ front.turn.T).as_rotvec(degrees=True)
    assert np.abs(between - (0, -28, 0)).max() < 2.5


@pytest.mark.parametrize("person", range(3))
def test_heads_of_one_reflectance_are_told_apart_by_the_subspace(heads, papers, networks, person):
    query = Query(sighting(heads[person], networks.finder, -25, 10, 60, 10, 0.95))
    fits = [(query.fitted(each.relief, each.basis), each.basis) for each in papers]
    assert np.argmin([fit.distance(basis) for fit, basis in fits]) == person
    assert np.argmin([fit.robust_distance(basis) for fit, basis in fits]) == person


@pytest.mark.parametrize("with_embedder", [True, False])
def test_the_terminal_names_a_turned_face_and_no_stranger(heads, views, templates, networks, with_embedder):
    embedder = networks.embedder if with_embedder else None
    known = templates if with_embedder else [make_template(each, None) for each in views]
    terminal = holding({str(person): one for person, one in enumerate(known)}, embedder, 1e-4)
    probes = (make_probe(sighting(head, networks.finder, 25, 0, -20), embedder) for head in heads)
    assert [terminal.decide(probe).person for probe in probes] == ["0", "1", "2", None]
    assert terminal.same_face(known[1])[0] == "1"


def test_the_template_keeps_the_shape_within_its_limit(scans, papers):
    assert np.abs(papers[0].relief.shape.depth_mm - scans[0].shape.depth_mm)[FACE].max() < 0.01
    from_screen = Papers(np.repeat(papers[1].views[:1], MAX_VIEWS, axis=0), papers[1].basis)
    for joined in (from_screen.joined(papers[0]), papers[0].joined(from_screen)):
        again = Papers.unpack(joined.pack())
        assert len(joined.pack()) <= 64_000
        assert again.relief and not again.scan_only
        np.testing.assert_allclose(again.basis, papers[0].basis, atol=2e-3)


def test_a_cut_off_relief_is_refused(templates):
    with pytest.raises(Refusal):
        Papers.unpack(templates[0].papers[:-1])
