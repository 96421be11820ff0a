"""Runs a command, and kills or stops one of its programs just before its n-th step.

Usage: interrupt.py <program> <n> kill|stop <command>...

A step is a system call by which the program, in any thread, changes or locks a store. Unlike strace, this
counts across threads. When it strikes, it prints "struck <process id>"; the caller resumes a stopped process.
"""

import ctypes
import os
import signal
import struct
import sys
from pathlib import Path

# fsync, fdatasync, flock, and each kind of rename, link and unlink.
STEPS = {"x86_64": {74, 75, 73, 82, 264, 316, 86, 265, 87, 263}, "aarch64": {82, 83, 32, 38, 276, 37, 35}}
TRACEME, DETACH, SYSCALL, SETOPTIONS, GET_SYSCALL_INFO = 0, 17, 24, 0x4200, 0x420E
FOLLOW_EVERYTHING = 0x1F
ALL_THREADS = 0x40000000
libc = ctypes.CDLL(None)
libc.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]


def is_entering_step(thread):
    info = ctypes.create_string_buffer(88)
    libc.ptrace(GET_SYSCALL_INFO, thread, len(info), info)
    return info.raw[0] == 1 and struct.unpack_from("Q", info.raw, 24)[0] in STEPS[os.uname().machine]


def process_of(thread, program):
    status = dict(
        line.split(":\t", 1)
        for line in Path(f"/proc/{thread}/status").read_text().splitlines()
        if ":\t" in line
    )
    return int(status["Tgid"]) if status["Name"] == program[:15] else None


def main(program, step, action, *command):
    if (child := os.fork()) == 0:
        libc.ptrace(TRACEME, 0, None, None)
        os.execvpe(command[0], command, os.environ | {"ASAN_OPTIONS": "detect_leaks=0"})
    os.waitpid(child, 0)
    libc.ptrace(SETOPTIONS, child, None, FOLLOW_EVERYTHING)
    libc.ptrace(SYSCALL, child, None, None)
    steps_left = int(step)
    while True:
        thread, status = os.waitpid(-1, ALL_THREADS)
        if not os.WIFSTOPPED(status):
            if thread == child:
                return os.waitstatus_to_exitcode(status) % 256
            continue
        received = os.WSTOPSIG(status)
        is_step = steps_left > 0 and received == signal.SIGTRAP | 0x80 and is_entering_step(thread)
        if is_step and (process := process_of(thread, program)) and (steps_left := steps_left - 1) == 0:
            # To this very thread, which would run on if another took the signal.
            libc.tgkill(process, thread, signal.SIGKILL if action == "kill" else signal.SIGSTOP)
            print(f"struck {process}", flush=True)
        # Each new thread starts with a SIGSTOP, which would stop a process that nobody resumes.
        is_ours = received & 0x7F == signal.SIGTRAP or received == signal.SIGSTOP
        libc.ptrace(SYSCALL if steps_left > 0 else DETACH, thread, None, 0 if is_ours else received)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
