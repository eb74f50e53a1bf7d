"""The network between a client and a loopback server: it records, stalls, and is cut."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Relay(socketserver.ThreadingTCPServer):
    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Link)
        self.target, self.port = target, self.server_address[1]
        self.asked, self.answered = bytearray(), bytearray()
        self.is_down = False
        self.on_answer = lambda data: data  # It may change the data, block, or call `cut`.
        self.on_request = lambda data: data
        self.links = set()

    def cut(self):
        """No connection works until `is_down` is cleared."""
        self.is_down = True
        for link in list(self.links):
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)


class _Link(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        relay.links.add(client)
        with suppress(OSError), socket.create_connection(("127.0.0.1", relay.target)) as server:
            while not relay.is_down:
                (ready, *_), _, _ = select.select([client, server], [], [])
                if not (data := ready.recv(1 << 16)):
                    break
                if ready is client:
                    relay.asked += data
                    server.sendall(relay.on_request(data))
                else:
                    relay.answered += data
                    client.sendall(relay.on_answer(data))
        relay.links.discard(client)


@contextmanager
def relaying(target):
    with Relay(target) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.02,)).start()
        try:
            yield relay
        finally:
            relay.cut()
            relay.shutdown()
