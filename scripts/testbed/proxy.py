"""A TCP proxy on loopback that delays, stalls or cuts the connections through it."""

import contextlib
import itertools
import os
import queue
import socket
import threading
import time
from collections.abc import Callable

# Below the range that the system hands out by itself, so that no connection takes one meanwhile. A port is
# not reserved, so each process goes on from a place of its own.
_port_numbers = itertools.count(os.getpid() * 1009)


def free_port() -> int:
    while True:
        port = 20000 + next(_port_numbers) % 12000
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


class Link:
    """One connection through the proxy."""

    def __init__(self, client: socket.socket, server: socket.socket) -> None:
        self.ends = (client, server)
        self.opening = b""
        self.forwarded = [0, 0]

    def cut(self) -> None:
        for end in self.ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


UP, DOWN = 0, 1


class Proxy:
    def __init__(self, target: int, round_trip: float = 0) -> None:
        self.target = target
        self.round_trip = round_trip
        # While it is true of a connection, its bytes are held back, as by a partition.
        self.stalls: Callable[[Link], bool] = lambda link: False
        # Asked before each piece goes UP or DOWN. If true, the piece is lost and the connection cut.
        self.cuts: Callable[[Link, int, bytes], bool] = lambda link, direction, piece: False
        self.links: list[Link] = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._is_open = True
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def heal(self) -> None:
        self.stalls = lambda link: False
        self.cuts = lambda link, direction, piece: False

    def cut_all(self) -> None:
        for link in list(self.links):
            link.cut()

    def close(self) -> None:
        self._is_open = False
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut_all()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        time.sleep(self.round_trip)  # TCP's own handshake.
        with (
            client,
            contextlib.suppress(OSError),
            socket.create_connection(("127.0.0.1", self.target)) as server,
        ):
            link = Link(client, server)
            self.links.append(link)
            threads = []
            for direction in (UP, DOWN):
                link.ends[direction].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                pieces: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
                threads += [
                    threading.Thread(target=job, args=(link, direction, pieces), daemon=True)
                    for job in (self._read, self._write)
                ]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
            self.links.remove(link)

    def _read(self, link: Link, direction: int, pieces: queue.SimpleQueue[tuple[float, bytes]]) -> None:
        with contextlib.suppress(OSError):
            while piece := link.ends[direction].recv(1 << 16):
                link.opening = link.opening or piece
                pieces.put((time.monotonic() + self.round_trip / 2, piece))
        pieces.put((time.monotonic() + self.round_trip / 2, b""))

    def _write(self, link: Link, direction: int, pieces: queue.SimpleQueue[tuple[float, bytes]]) -> None:
        receiver = link.ends[1 - direction]
        with contextlib.suppress(OSError):
            while True:
                due, piece = pieces.get()
                time.sleep(max(0, due - time.monotonic()))
                while self._is_open and self.stalls(link):
                    time.sleep(0.02)
                if not piece:
                    receiver.shutdown(socket.SHUT_WR)
                    return
                if self.cuts(link, direction, piece):
                    break
                link.forwarded[direction] += len(piece)
                receiver.sendall(piece)
        link.cut()
