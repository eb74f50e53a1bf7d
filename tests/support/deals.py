"""What the tests of deals share."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from crm_desktop.connectors import exchange_rates
from crm_desktop.services.crm.deals.board import read_board
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines

RATES = {("GBP", "USD"): 1.25, ("EUR", "USD"): 1.1}


def stages_of(store):
    return {stage.name: stage for p in list_pipelines(store) for stage in p.stages}


def placed(store, pipeline_id=None):
    columns = read_board(store, pipeline_id).columns
    return {card.name: column.stage.name for column in columns for card in column.cards}


@contextmanager
def frankfurter(monkeypatch):
    """The rate service on loopback. Yields the queries that it has been sent."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            asked.append(query := dict(parse_qsl(url.query)))
            base, quote = query["base"], query["quotes"]
            status, body = 503 if base == "CHF" else 404, {"message": "not found"}
            if url.path == "/v2/rates" and (rate := RATES.get((base, quote))):
                day = query.get("date", "2026-12-31")
                status, body = 200, [{"date": day, "base": base, "quote": quote, "rate": rate}]
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setattr(exchange_rates, "SERVICE", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield asked
        finally:
            server.shutdown()
