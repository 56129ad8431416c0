import numpy as np
import onnx
import pytest

from models.export import fastest
from models.export.graph import Graph
from models.export.sface import IMAGE_SHAPE, export_float, read_sface
from models.export.sface_int8 import export_int8, safe_weight_limit
from models.face.align import embedding_crop
from models.face.embedder import InputConvention, OnnxEmbedder
from service.pretrained.catalogue import SFACE
from service.pretrained.folder import models_folder
from tests.models.face.portraits import astronaut, hopper


@pytest.fixture(scope="module")
def published():
    return (models_folder() / SFACE.file_name).read_bytes()


@pytest.fixture(scope="module")
def crops(networks):
    return [embedding_crop(rgb, networks.finder.subject(rgb)) for rgb in (astronaut(), hopper())]


@pytest.fixture(scope="module")
def expected(published, crops):
    """From the published file itself, plugged in like any other embedder."""
    model = onnx.load_from_string(published)
    for weight in [item for item in model.graph.input if item.name != "data"]:
        model.graph.input.remove(weight)
    original = OnnxEmbedder("published", model.SerializeToString(), InputConvention())
    return np.array([original.embed(crop) for crop in crops])


def test_the_float_form_equals_the_published_network(published, crops, expected):
    embedder = OnnxEmbedder("", export_float(read_sface(published)))
    np.testing.assert_allclose([embedder.embed(crop) for crop in crops], expected, atol=1e-4)


@pytest.mark.parametrize("weight_limit", sorted({63, safe_weight_limit()}))
def test_the_int8_form_is_interchangeable_with_it(published, crops, expected, weight_limit):
    embedder = OnnxEmbedder("", export_int8(read_sface(published), weight_limit))
    assert min(embedder.embed(crop) @ vector for crop, vector in zip(crops, expected, strict=True)) > 0.985


def toy(gain, operator="Identity"):
    graph = Graph()
    pixels = graph.add("Mul", graph.add(operator, graph.add("Cast", "image", to=1)), np.array(gain))
    return graph.serialise(IMAGE_SHAPE, {"embedding": pixels})


@pytest.mark.parametrize(
    "other, its_time_s, kept",
    [(toy(2.0), 1, True), (toy(2.0), 3, False), (toy(-1.0), 1, False), (toy(1.0, "Not"), 1, False)],
    ids=["faster", "slower", "wrong", "unloadable"],
)
def test_int8_is_kept_only_if_right_and_faster(monkeypatch, other, its_time_s, kept):
    times_s = iter([2, its_time_s] * 100)
    monkeypatch.setattr(fastest, "_time_s", lambda *_: next(times_s))
    assert (fastest.choose_form(toy(1.0), other) == other) == kept


def test_input_conventions():
    crop = np.zeros((112, 112, 3), np.uint8) + np.array([255, 51, 0], np.uint8)
    planar = InputConvention("bgr", "nchw", mean=127.5, scale=127.5).prepare(crop)
    assert planar.dtype == np.float32
    np.testing.assert_allclose(planar[:, 5, 7], [-1, -0.6, 1])
    assert np.array_equal(InputConvention(layout="nhwc").prepare(crop), crop)
