import errno
import os
import shutil

import dask
import fsspec
import pytest
from dask.delayed import delayed

import dskclust as dc
from dskclust._runtime import Stage
from dskclust._runtime.resume import resumable
from dskclust._runtime.workspace import Workspace

needs_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can give files away")


def run(output, value, *, work_dir=None, settings="same", interrupt=False):
    """Stage `value`, and read back what was staged."""
    with resumable(output, work_dir, settings):
        (slot,), _ = Stage("keep").store([delayed(abs)(value)])
        if interrupt:
            raise KeyboardInterrupt
        return slot.load()


@pytest.fixture
def interrupted(tmp_path):
    """The work folder of a run for ``tmp_path / "out"`` that staged the value 1."""
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "out", 1, interrupt=True)
    (home,) = tmp_path.iterdir()
    return home


def test_the_folder_is_private_and_goes_after_a_success(interrupted, tmp_path):
    assert interrupted.stat().st_mode & 0o777 == 0o700
    assert run(tmp_path / "out", 2) == 1
    assert not any(tmp_path.iterdir())


def test_other_settings_start_again(interrupted, tmp_path):
    assert run(tmp_path / "out", 2, settings="other") == 2
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(("size", "value"), [("32MB", 1), ("8MB", 2)])
def test_earlier_blocks_are_used_if_they_fit_the_budget(size, value, interrupted, tmp_path):
    with dask.config.set({"dskclust.block-size": size}):
        assert run(tmp_path / "out", 2) == value


def test_a_success_elsewhere_clears_the_usual_folder(interrupted, tmp_path):
    assert run(tmp_path / "out", 2, work_dir=str(tmp_path / "scratch")) == 2
    assert [path.name for path in tmp_path.rglob("*")] == ["scratch"]


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 2)])
def test_damaged_files_fail_once(damage, interrupted, tmp_path):
    damage(*interrupted.glob("*/keep.1-0"))
    with pytest.raises(OSError, match=r"lost or damaged\. Run this again"):
        run(tmp_path / "out", 2)
    assert run(tmp_path / "out", 2) == 2


def test_two_runs_cannot_write_one_output(tmp_path):
    with resumable(tmp_path / "out", None, ""):
        slot = Stage("keep").slot(0).save(1)
        with pytest.raises(FileExistsError, match="Another run"):
            run(tmp_path / "out", 2)
        assert slot.load() == 1


@pytest.mark.parametrize("fault", ["writable", "link", pytest.param("owner", marks=needs_root)])
def test_a_folder_that_others_control_is_refused(fault, interrupted, tmp_path):
    if fault == "writable":
        interrupted.chmod(0o770)
    elif fault == "link":
        interrupted.symlink_to(shutil.move(interrupted, tmp_path / "elsewhere"))
    else:
        os.chown(interrupted, 65534, -1)
    with pytest.raises(PermissionError, match="give another --work-dir"):
        run(tmp_path / "out", 2)
    assert interrupted.exists()


@needs_root
def test_a_file_of_another_user_is_never_unpickled(tmp_path):
    with Workspace(str(tmp_path / "work")).activated():
        slot = Stage("keep").slot(0).save(1)
    os.chown(slot.path, 65534, -1)
    with pytest.raises(OSError, match="another user's"):
        slot.load()


def test_a_temporary_folder_goes_with_its_last_slot(tmp_path):
    with dask.config.set({"dskclust.work-dir": str(tmp_path)}):
        slot = Stage("keep").slot(0).save(1)
    assert len(list(tmp_path.iterdir())) == 1
    del slot
    assert not any(tmp_path.iterdir())


def test_a_work_dir_need_not_be_local(corpus, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "out", 1, work_dir="memory://far", interrupt=True)
    assert not any(tmp_path.iterdir())
    assert run(tmp_path / "out", 2, work_dir="memory://far") == 1

    result = dc.cluster(corpus[0], n_partitions=2, output=tmp_path / "out", work_dir="memory://far")
    assert result.table.equals(dc.cluster(corpus[0], n_partitions=2).table)
    assert not fsspec.filesystem("memory").find("/far")


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, 524])
def test_a_mount_without_locks_will_do(code, tmp_path, monkeypatch):
    def refuse(*args):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", refuse)
    assert run(tmp_path / "out", 2) == 2


def test_a_checkpoint_follows_the_name_and_not_the_title(tmp_path):
    with pytest.raises(KeyboardInterrupt), resumable(tmp_path / "out", None, ""):  # noqa: PT012
        Stage("first", "count").map(abs, [1])
        Stage("second", "count").map(abs, [2])
        raise KeyboardInterrupt
    with resumable(tmp_path / "out", None, ""):
        assert Stage("second", "count again").map(abs, [9]) == [2]
