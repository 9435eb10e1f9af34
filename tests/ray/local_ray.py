"""A Ray cluster of this process's own, which stays on loopback and contacts nobody."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

# Ray reads these when it is imported.
os.environ |= {
    # Despite its name, this is what keeps a node on loopback. Otherwise it finds its address by a route to 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    # Its tasks need two kinds of worker, and with so few cores it would end one kind to start the other each time.
    "RAY_idle_worker_killing_time_threshold_ms": "120000",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.1",
}
os.environ.pop("RAY_ADDRESS", None)
# Without bytecode, each of Ray's many processes compiles it and pandas anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@contextmanager
def local_ray(cores: int = 2) -> Iterator[None]:
    import ray

    with tempfile.TemporaryDirectory(prefix="ray-") as folder, _without_api_server():
        ray.init(
            address="local",
            num_cpus=cores,
            num_gpus=0,
            # Ray would ask Google's metadata server about a TPU that it found.
            resources={"TPU": 0},
            object_store_memory=2**30,
            include_dashboard=False,
            _temp_dir=folder,
        )
        try:
            yield
        finally:
            ray.shutdown()


@contextmanager
def _without_api_server() -> Iterator[None]:
    """Even with no dashboard and no usage statistics, Ray's API server tries three clouds' metadata addresses.

    In its place stands a server that refuses everything, or each run of Ray Train would wait for one to appear.
    """
    from ray._private.node import Node

    class Refusal(BaseHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Refusal) as server, mock.patch.object(Node, "start_api_server"):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ["RAY_API_SERVER_ADDRESS"] = f"http://127.0.0.1:{server.server_port}"
        try:
            yield
        finally:
            server.shutdown()
