"""A TCP proxy on loopback, in front of a test's own server, whose links can be cut or stalled."""

import contextlib
import socket
import threading


class Proxy:
    """`port` is where it listens, and `accepted` counts the links so far. Set `target_port` to fail over."""

    def __init__(self, target_port):
        self.target_port = target_port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.accepted = 0
        self.refusing = False
        self.flowing = threading.Event()
        self.flowing.set()
        self.lock = threading.Lock()
        self.budget = None
        self.stalls = False
        self.sockets = []
        self.pumps = []
        self.acceptor = threading.Thread(target=self.accept, daemon=True)

    def __enter__(self):
        self.acceptor.start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.acceptor.join()
        self.cut()
        self.resume()
        for pump in self.pumps:
            pump.join()
        for end in (self.listener, *self.sockets):
            end.close()

    def cut(self):
        """Closes every open link. New ones are still accepted."""
        for end in self.sockets[:]:
            shut(end)

    def cut_after(self, byte_count, stall=False):
        """Cuts once, or else stalls, when the server has sent exactly this many more bytes over all links."""
        with self.lock:
            self.stalls = stall
            self.budget = byte_count

    def stall(self):
        """Stops forwarding on old and new links, without closing them."""
        self.flowing.clear()

    def refuse(self):
        """Closes each new link at once."""
        self.refusing = True

    def resume(self):
        """Undoes stall and refuse."""
        self.refusing = False
        self.flowing.set()

    def accept(self):
        with contextlib.suppress(OSError):  # the listener was shut down
            while True:
                client, _ = self.listener.accept()
                self.accepted += 1
                self.link(client)

    def link(self, client):
        server = socket.socket()
        self.sockets += [client, server]
        if self.refusing or server.connect_ex(("127.0.0.1", self.target_port)) != 0:
            shut(client)
            return
        for source, target in ((client, server), (server, client)):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.pumps.append(threading.Thread(target=self.pump, args=(source, target, source is server), daemon=True))
            self.pumps[-1].start()

    def pump(self, source, target, from_server):
        with contextlib.suppress(OSError):  # either end was closed
            while data := source.recv(1 << 16):
                self.flowing.wait()
                last_bytes = self.spend(len(data)) if from_server else None
                target.sendall(data[:last_bytes])
                if last_bytes is not None and self.stalls:
                    self.flowing.wait()
                    target.sendall(data[last_bytes:])
                elif last_bytes is not None:
                    self.cut()
        self.flowing.wait()
        shut(source)
        shut(target)

    def spend(self, size):
        """How many of these bytes may pass before the cut, or None if it is not due."""
        with self.lock:
            if self.budget is None or self.budget > size:
                self.budget = self.budget and self.budget - size
                return None
            if self.stalls:
                self.stall()
            left, self.budget = self.budget, None
            return left


def shut(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
