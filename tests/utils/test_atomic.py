import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from moluch_crawler.errors import MoluchError
from moluch_crawler.utils.files import HeldOpen, replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links and devices")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "статьи.csl.json"
    path.write_bytes(b"old")
    return path


@pytest.mark.parametrize(("append", "expected"), [(False, b"new"), (True, b"oldnew")])
def test_the_file_changes_only_at_the_end(old, append, expected):
    with replacing(old, append=append) as file:
        file.write(b"new")
        file.flush()
        assert old.read_bytes() == b"old"
    assert old.read_bytes() == expected
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("append", [False, True])
@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_a_failure_leaves_everything_as_it_was(old, error, append):
    for path in (old, old.parent / "new" / "folders" / "file"):
        with pytest.raises(error), replacing(path, append=append) as file:
            file.write(b"new")
            raise error
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


def test_makes_folders_and_takes_the_longest_name(tmp_path):
    path = tmp_path / "a" / "b" / ("я" * 127)
    with replacing(path) as file:
        file.write(b"new")
    assert path.read_bytes() == b"new"


def test_a_full_disk_is_explained(old):
    with pytest.raises(MoluchError, match=r"статьи.*No space.*Free some space"), replacing(old):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert old.read_bytes() == b"old"


@posix_only
def test_a_wrong_path_is_explained(old):
    with pytest.raises(MoluchError, match="it is a folder"), replacing(old.parent):
        pass
    with pytest.raises(MoluchError, match="is a file, not a folder"), replacing(old / "file"):
        pass


def test_the_result_is_kept_when_the_file_is_held_open(old, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    for number in (2, 3):
        with pytest.raises(HeldOpen, match=f"Excel.*статьи-{number}.csl.json"), replacing(old) as file:
            file.write(b"%d" % number)
    assert {path.name: path.read_bytes() for path in old.parent.iterdir()} == {
        "статьи.csl.json": b"old",
        "статьи-2.csl.json": b"2",
        "статьи-3.csl.json": b"3",
    }


@posix_only
def test_permissions_are_the_old_ones_or_the_ordinary_ones(old):
    new = old.with_name("new")
    ordinary = old.stat().st_mode
    old.chmod(0o640)
    for path in (old, new):
        with replacing(path):
            pass
    assert stat.S_IMODE(old.stat().st_mode) == 0o640
    assert new.stat().st_mode == ordinary


@posix_only
def test_follows_a_symlink(old):
    link = old.with_name("link")
    link.symlink_to(old)
    with replacing(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert old.read_bytes() == b"new"


@posix_only
def test_writes_through_to_a_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with replacing(pipe) as file:
        file.write(b"new")
    assert os.read(reader, 10) == b"new"
    os.close(reader)


@posix_only
def test_does_not_replace_the_file_behind_standard_output(old):
    code = "from moluch_crawler.utils.files import replacing\nwith replacing('/dev/stdout') as f: f.write(b'new')"
    with old.open("ab") as redirected:
        subprocess.run([sys.executable, "-c", code], stdout=redirected, check=True)
    assert old.read_bytes() == b"oldnew"


def test_the_draft_of_a_killed_writer_is_removed_and_that_of_a_live_one_is_not(tmp_path):
    code = (
        "import sys\nfrom moluch_crawler.utils.files import replacing\n"
        "with replacing(sys.argv[1]) as f: print(flush=True); f.write(sys.stdin.buffer.read())"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", code, tmp_path / "killed"], **pipes) as killed,
        subprocess.Popen([sys.executable, "-c", code, tmp_path / "live"], **pipes) as live,
    ):
        assert killed.stdout.readline()
        assert live.stdout.readline()
        killed.kill()
        killed.wait()
        (tmp_path / ".film.part").touch()
        with replacing(tmp_path / "new"):
            pass
        live.communicate(b"whole")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".film.part", "live", "new"]
    assert (tmp_path / "live").read_bytes() == b"whole"
