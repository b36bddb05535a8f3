import panoloom
from panoloom.cli.scenes import write_photos


def test_the_demo_pile_holds_two_panoramas_and_a_stray(tmp_path):
    project = panoloom.align(write_photos(tmp_path))

    assert [len(panorama.cameras) for panorama in project.panoramas] == [10, 4]
    assert len(project.unmatched) == 1
    assert all(panorama.rms < 1 for panorama in project.panoramas)
