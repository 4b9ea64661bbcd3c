"""GLSL, compiled by RADV to GFX7 and translated back, gives what the GLSL itself gives."""

import pytest

from pipelines.catalog import PIPELINES
from pipelines.harness import assert_same_result


@pytest.mark.parametrize("name", PIPELINES)
def test_pipeline(name):
    assert_same_result(PIPELINES[name])


def test_no_fixture_is_left_over():
    folder = PIPELINES["triangles"].fixture_path.parent
    assert {path.stem for path in folder.iterdir()} == set(PIPELINES)
