import numpy as np
import pytest

from models.illumination.rendering import PixelSurface, hemisphere, normals_of, render
from models.illumination.stereo import photometric_stereo
from models.illumination.subspace import compensate, illumination_basis, subspace_distance
from models.vectors import unit

DOWN, ACROSS = np.indices((64, 64), np.float32)
SCREEN = unit(np.array([[0, 0, -1], [0.3, 0, -1], [-0.3, 0, -1], [0, 0.2, -1], [0, -0.2, -1]]))
DOME = ((ACROSS - 32) ** 2 + (DOWN - 32) ** 2) / 150
NOSE = -5 * np.exp(-((ACROSS - 32) ** 2 + (DOWN - 32) ** 2) / 50)


def surface_of(depth_px, albedo):
    return PixelSurface(depth_px, normals_of(depth_px), albedo)


def face(seed):
    return surface_of(DOME + NOSE, np.random.default_rng(seed).uniform(0.3, 0.9, (64, 64)))


@pytest.mark.parametrize("axis", [0, 1])
def test_a_wall_ten_high_casts_a_shadow_ten_long_at_45_degrees(axis):
    depth = np.where((ACROSS, DOWN)[axis] >= 40, -10.0, 0.0)
    light = np.array([[1 - axis, axis, -1]]) / np.sqrt(2)
    image = render(surface_of(depth, np.ones((64, 64))), light)[0]
    line = image[:, 32] if axis else image[32]
    assert line[34:38].max() == 0
    np.testing.assert_allclose(line[[*range(28), *range(42, 64)]], np.sqrt(0.5), atol=1e-6)


def test_the_lights_cover_the_front_hemisphere_evenly():
    lights = hemisphere(216)
    assert lights.mean(axis=0) == pytest.approx([0, 0, -0.5], abs=0.01)
    assert np.degrees(np.arccos((hemisphere(3000) @ lights.T).max(axis=1).min())) < 10


def test_stereo_finds_a_nose_that_the_rough_shape_lacks():
    truth = face(0)
    found = photometric_stereo(render(truth, SCREEN), 30 * SCREEN, 1e-4, DOME)
    np.testing.assert_allclose(found.albedo, truth.albedo, rtol=0.02)
    assert np.degrees(np.arccos(np.minimum((found.normals * truth.normals).sum(axis=-1), 1))).max() < 2
    assert np.abs(found.depth_px - truth.depth_px).max() < 1.5  # of the nose's 5


def test_one_light_leaves_the_rough_shape():
    found = photometric_stereo(render(face(0), SCREEN[:1]), SCREEN[:1], 1e-4, DOME)
    assert np.abs(found.depth_px - DOME).max() < 0.2


def test_five_images_span_the_face_in_new_light_and_no_other_face():
    basis, shares = illumination_basis(face(0))
    assert shares[-1] > 0.99
    np.testing.assert_allclose(np.einsum("ahw,bhw->ab", basis, basis), np.eye(5), atol=1e-3)
    lights = unit(np.array([[0.7, -0.4, -1], [-0.2, 0.9, -1]]))
    own, other = (render(face(seed), lights).sum(axis=0, keepdims=True) for seed in (0, 1))
    assert subspace_distance(basis, own) < 0.03 < 0.3 < subspace_distance(basis, other)
    assert np.abs(compensate(basis, own) - own).mean() < 0.02
