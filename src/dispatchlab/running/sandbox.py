"""Confines a forked kernel on Linux, with Landlock, seccomp and resource limits. Needs no root."""

import contextlib
import ctypes
import errno
import functools
import os
import signal
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from dispatchlab.lessons.catalogue import installed_lessons
from dispatchlab.lessons.material import ROOT
from dispatchlab.running import limits

_SYSTEM = (
    "/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types",
    "/etc/fonts", "/etc/os-release", "/etc/passwd", "/etc/ssl/certs", "/dev/urandom", "/dev/zero",
)  # fmt: skip
# No new sockets, no way out of the process group, and no way into another process.
_REFUSED_CALLS = (
    "socket", "connect", "io_uring_setup", "setsid", "setpgid", "unshare", "ptrace",
    "process_vm_readv", "process_vm_writev", "keyctl", "add_key", "shmget", "msgget", "semget",
    "mq_open", "truncate", "setpriority", "utime", "utimes", "futimesat", "utimensat",
)  # fmt: skip
# Landlock does not guard a file's mode or owner. These report success, so that copying works.
_IGNORED_CALLS = (
    "chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown", "fchownat",
    "setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr",
)  # fmt: skip
_SIGNAL_SCOPE_ABI = 6
_PR_SET_PDEATHSIG = 1
_CAPABILITY_VERSION_3 = 0x20080522


def gaps() -> list[str]:
    """List what a submission could do on this machine that it should not."""
    if sys.platform != "linux":
        return ["read and write your files", "use the network"]
    return [
        *(["read and write your files"] if not landlock_version() else []),
        *(["use the network"] if _seccomp() is None else []),
        *(["signal your processes"] if landlock_version() < _SIGNAL_SCOPE_ABI else []),
    ]


def readable_paths(private: Collection[Path]) -> list[Path]:
    """List what a kernel may read: the system's programs, the import path and our lessons' checks.

    The `private` paths and our solutions are left out, wherever they lie.
    """
    roots = [Path(entry) for entry in (*_SYSTEM, sys.prefix, sys.base_prefix, *sys.path) if entry]
    hidden = {path.resolve() for path in (*private, ROOT / "solutions", ROOT / "tests")}
    paths = {path for root in roots if root.exists() for path in _without(root.resolve(), hidden)}
    checks = (lesson.checks_folder for lesson in installed_lessons().values())
    return sorted(paths | set(filter(Path.exists, checks)))


def _without(root: Path, hidden: set[Path]) -> Iterator[Path]:
    if not any(path.is_relative_to(root) and path.exists() for path in hidden):
        yield root
    elif root not in hidden:
        for child in root.iterdir():
            yield from () if child.is_symlink() else _without(child, hidden)


def before_the_kernel_starts(scratch: Path, readable: Collection[Path]) -> None:
    """Confine this process. Landlock and capabilities bind only threads that start later."""
    import resource

    libc = ctypes.CDLL(None, use_errno=True)
    for kind, most in (
        (resource.RLIMIT_DATA, limits.MEMORY_BYTES),
        (resource.RLIMIT_FSIZE, limits.FILE_BYTES),
        (resource.RLIMIT_CORE, 0),
    ):
        with contextlib.suppress(ValueError):
            resource.setrlimit(kind, (most, most))
    if landlock_version():
        _restrict_files(scratch, readable)
    if libc.capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()):
        raise OSError(ctypes.get_errno(), "Could not drop capabilities")
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def call_filter() -> Any:
    """Make the seccomp filter, to load once the kernel has its sockets. None without seccomp."""
    seccomp = _seccomp()
    if seccomp is None:
        return None
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    rules.set_attr(seccomp.Attr.CTL_TSYNC, 1)
    for names, result in ((_REFUSED_CALLS, errno.EPERM), (_IGNORED_CALLS, 0)):
        for name in names:
            # An older libseccomp does not know the newest calls.
            if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:
                rules.add_rule(seccomp.ERRNO(result), name)
    rules.add_rule(seccomp.ERRNO(errno.EPERM), "prlimit64", seccomp.Arg(0, seccomp.NE, 0))
    # Half of a datagram pair could still send to any Unix socket by its path.
    rules.add_rule(
        seccomp.ERRNO(errno.EPERM), "socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, 2, 2)
    )
    return rules


def _restrict_files(scratch: Path, readable: Collection[Path]) -> None:
    from py_landlock import AccessFs, Landlock

    rules = Landlock(strict=False)
    run = AccessFs.READ_FILE | AccessFs.EXECUTE
    for path in (*readable, Path(f"/proc/{os.getpid()}")):
        rules.add_path_rule(path, access=run | AccessFs.READ_DIR if path.is_dir() else run)
    # An import lists the folder that holds its package.
    rules.add_path_rule(*filter(os.path.isdir, sys.path), access=AccessFs.READ_DIR)
    rules.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    everything = AccessFs(sum(AccessFs)) & ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK)
    rules.add_path_rule(scratch, access=everything).apply()


@functools.cache
def landlock_version() -> int:
    """Give the version of Linux's Landlock, or 0 if there is none. Asking starts a process."""
    from py_landlock import LandlockError, get_abi_version

    try:
        return int(get_abi_version())
    except (LandlockError, OSError):
        return 0


def _seccomp() -> Any:
    try:
        import pyseccomp
    except (RuntimeError, OSError):
        return None
    return pyseccomp
