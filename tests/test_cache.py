"""The build cache stays private, bounded and whole, whatever happens to it."""

import errno
import os
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tmbpy
from conftest import in_new_process
from tmbpy.compiler import cache

EVERYTHING = ["library.so", "prelude.hpp.gch", "runtime.o", "template.o"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMBPY_CACHE_DIR", str(tmp_path))
    return tmbpy.cache_info().folder


def add(name, size=10**6):
    file = cache.entry("test", name) / "file"
    with cache.building(file.parent) as scratch:
        (scratch / "file").write_bytes(bytes(size))
        cache.publish(scratch / "file", file)
    return file


def at_three(path):
    return f"import tmbpy; print(tmbpy.Objective({str(path)!r}, {{}}).fn([3]))"


def test_only_its_user_can_enter_the_cache(folder, monkeypatch):
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    folder.chmod(0o777)
    assert stat.S_IMODE(tmbpy.cache_info().folder.stat().st_mode) == 0o700
    monkeypatch.setattr(os, "geteuid", lambda: 54321)  # whose folder is then made by someone else
    with pytest.raises(tmbpy.CompileError, match="belongs to another user"):
        tmbpy.compile("eight_schools")


def test_the_least_recently_used_entry_goes_first(folder, monkeypatch):
    monkeypatch.setenv("TMBPY_CACHE_MB", "3.5")
    files = {}
    for name in "abcad":
        time.sleep(0.02)  # the file system's clock is coarse
        with cache.using(cache.entry("test", name)):
            files[name] = files.get(name) or add(name)
    assert [name for name, file in files.items() if cache.has(file)] == ["a", "c", "d"]
    info = tmbpy.cache_info()
    assert 3e6 < info.size < info.limit == 3.5e6


@pytest.mark.parametrize("limit", ["-1", "2GB", "nan"])
def test_a_limit_that_is_no_size_is_refused(folder, monkeypatch, limit):
    monkeypatch.setenv("TMBPY_CACHE_MB", limit)
    with pytest.raises(tmbpy.InputError, match="TMBPY_CACHE_MB must be a number"):
        tmbpy.cache_info()


def test_clearing_and_evicting_spare_what_is_in_use_and_what_is_not_ours(folder, tmp_path, monkeypatch):
    lookalike = f"library-{'0' * 32}"
    theirs = [tmp_path / "thesis.tex", tmp_path / lookalike / "file", folder / "notes" / "file", folder / "file"]
    for file in theirs:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    (folder / lookalike).symlink_to(tmp_path / lookalike)
    used, idle = add("used"), add("idle")
    with cache.using(used.parent):
        assert 1e6 < tmbpy.clear_cache() < 1.1e6
        assert (cache.has(used), idle.parent.exists()) == (True, False)
    monkeypatch.setenv("TMBPY_CACHE_MB", "0")
    assert cache.has(add("new"))
    assert not used.parent.exists()
    tmbpy.clear_cache()
    assert tmbpy.cache_info().size == 0
    assert [file.read_text() for file in theirs] == ["mine"] * 4
    assert os.listdir(tmp_path / lookalike) == ["file"]  # noqa: PTH208


def test_an_entry_is_never_removed_from_under_its_reader(folder, monkeypatch):
    monkeypatch.setenv("TMBPY_CACHE_MB", "0")

    def work(number):
        name = str(number % 3)
        with cache.using(cache.entry("test", name)):
            file = add(name, 100)
            tmbpy.clear_cache()
            return file.read_bytes()

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(work, range(150))) == {bytes(100)}


def test_eight_processes_build_everything_once_and_damage_is_mended(empty_cache, source):
    path = source("PARAMETER(a); return 11 * a;")
    runs = [subprocess.Popen([sys.executable, "-c", at_three(path)], stdout=subprocess.PIPE) for _ in range(8)]
    assert [run.communicate()[0] for run in runs] == [b"33.0\n"] * 8
    assert empty_cache() == EVERYTHING

    for name in EVERYTHING[:3]:
        (file,) = tmbpy.cache_info().folder.glob(f"*/{name}")
        os.truncate(file, file.stat().st_size // 2)
    assert in_new_process(at_three(path)) == "33.0\n"
    assert empty_cache() == sorted(2 * EVERYTHING)

    model = tmbpy.compile(path)
    assert tmbpy.clear_cache() > 0
    assert tmbpy.Objective(model, {}).fn([3]) == 33


@pytest.mark.parametrize("damage", [lambda text: text[:-1], lambda text: b"", lambda text: b"x" + text[1:]])
def test_a_changed_file_or_seal_counts_as_missing(folder, damage):
    for suffix in ("", ".seal"):
        file = add("one", 100)
        (damaged := Path(f"{file}{suffix}")).write_bytes(damage(damaged.read_bytes()))
        assert not cache.has(file)


def test_a_compiler_that_is_killed_interrupted_or_out_of_space_leaves_the_cache_usable(
    empty_cache, source, monkeypatch, interruptible
):
    path = source("PARAMETER(a); return 12 * a;")
    linger = 'for _ in $(seq 600); do [ -e "$output" ] && sleep 0.1; done'
    for stage in ("prelude.hpp.gch", "template.o"):
        for mishap, error, message in [
            ("kill -KILL $$", tmbpy.CompileError, "the compiler was killed"),
            ("echo 'write: No space left on device'; exit 1", tmbpy.CompileError, "free some space"),
            (f"sleep 0.2; kill -INT {os.getpid()}; {linger}; exit 1", KeyboardInterrupt, None),
        ]:
            monkeypatch.setenv("BEFORE", f'if [ $name = {stage} ]; then echo half > "$output"; {mishap}; fi')
            began = time.monotonic()
            with pytest.raises(error, match=message):
                tmbpy.compile(path)
            assert time.monotonic() - began < 50
            assert not list(tmbpy.cache_info().folder.glob(f"**/{stage}"))
    monkeypatch.delenv("BEFORE")
    assert tmbpy.Objective(path, {}).fn([3]) == 36


def test_what_a_killed_process_leaves_is_swept_up(folder):
    (left := cache.entry("test", "one") / "scratch-old").mkdir(parents=True)
    add("one")
    assert not left.exists()


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC])
def test_a_cache_that_cannot_be_written_serves_what_it_has_and_says_so(regression, source, monkeypatch, code):
    """Permissions would not stop a test that runs as root."""
    new, plain_open = source(f"return 0;  // {os.urandom(8).hex()}"), Path.open

    def refusing_open(path, mode="r", *arguments, **options):
        if mode not in ("r", "rb"):
            raise OSError(code, os.strerror(code))
        return plain_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", refusing_open)
    assert tmbpy.Objective(regression.source, {"y": [1], "X": [[1]]}).gr().tolist() == [-1, 0]
    with pytest.raises(tmbpy.CompileError, match=f"cannot write to the build cache .*{os.strerror(code)}"):
        tmbpy.compile(new)


def test_without_a_usable_home_the_cache_is_in_the_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.delenv("TMBPY_CACHE_DIR")
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda name: str(tmp_path / "file" / name))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert tmbpy.cache_info().folder.parent == tmp_path
