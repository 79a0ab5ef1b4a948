"""The functions with their built layers, each in a new process of Lambda's Python, on moto over loopback."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from botocore.awsrequest import AWSRequest
from moto.core.models import botocore_stubber

from sitefacts.aws.storage.clients import client
from sitefacts.aws.storage.resources import Resources
from sitefacts.pipeline.core.datasets import save_settings
from sitefacts.settings.dataset import Settings
from testkit.aws import example_event, moto_resources, upload_event
from testkit.template import functions, template
from testkit.web import Received, Reply, Site

ROOT = Path(__file__).parents[1]
# By folder, the layers of each function.
LAYERS = {
    each["CodeUri"].removeprefix("functions/"): ["CoreLayer", *each.get("Layers", ())]
    for each in functions().values()
}

_PROGRAM = """
import sys, time
sys.path[:0] = sys.argv[1:]
started = time.process_time()
import app
imported = time.process_time()
import json, types
context = types.SimpleNamespace(get_remaining_time_in_millis=lambda: 900_000)
event, prelude = json.load(sys.stdin)
exec(prelude)
answer = app.handler(event, context) if event else None
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([1000 * (imported - started), 1000 * (time.process_time() - started), peak / 1024, answer]))
"""


class Call(NamedTuple):
    import_milliseconds: float  # of CPU
    whole_milliseconds: float  # with the invocation
    peak_megabytes: float
    answer: Any


class Functions:
    def __init__(self, layers: Path, resources: Resources, endpoint: str) -> None:
        self.resources, self.store = resources, resources.store()
        self._layers = layers
        self._python = subprocess.check_output([ROOT / "scripts/lambda-python"], text=True).strip()
        shared = template()["Globals"]["Function"]["Environment"]["Variables"]
        self._environment = {name: shared[name] for name in shared if not name.startswith("SITEFACTS_")}
        self._environment |= {f"SITEFACTS_{name.upper()}": value for name, value in asdict(resources).items()}
        self._environment |= {
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "512",
            "SITEFACTS_REQUESTS_PER_SECOND": "1",
            "TMPDIR": tempfile.gettempdir(),
        }

    def megabytes(self, name: str) -> float:
        files = (file for layer in LAYERS[name] for file in (self._layers / layer).rglob("*"))
        return sum(file.stat().st_size for file in files if file.is_file()) / 2**20

    def call(self, name: str, event: dict | None = None, prelude: str = "") -> Call:
        """With no event it is only imported. `prelude` is Python to run before the handler."""
        path = [ROOT / "functions" / name, *(self._layers / layer / "python" for layer in LAYERS[name])]
        done = subprocess.run(
            [self._python, "-I", "-S", "-B", "-c", _PROGRAM, *path],
            input=json.dumps([event, prelude]),
            env=self._environment,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{name} failed:\n{done.stdout}{done.stderr}")
        return Call(*json.loads(done.stdout.splitlines()[-1]))

    def configure(self, dataset: str, /, **tables: Any) -> None:
        fetch = {"allow_networks": ["127.0.0.0/8"], "requests_per_second": 100.0}
        save_settings(self.store, dataset, Settings.model_validate({"fetch": fetch, **tables}))

    def put(self, key: str, data: bytes) -> dict:
        """Upload it, and give the event that S3 would send."""
        bucket = self.resources.manifest_bucket
        return upload_event(
            bucket, key, client("s3").put_object(Bucket=bucket, Key=key, Body=data)["VersionId"]
        )

    def next_ticket(self) -> dict:
        """The worker's event for it."""
        sqs, queue = client("sqs"), self.resources.work_queue
        [message] = sqs.receive_message(QueueUrl=queue, WaitTimeSeconds=20)["Messages"]
        sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
        return {"Records": [example_event("worker")["Records"][0] | {"body": message["Body"]}]}


def _ask_moto(request: Received) -> Reply:
    service = re.search(r"/(\w+)/aws4_request", request.headers["Authorization"])[1]
    if service == "lambda":  # the benchmark starts the indexer itself
        return Reply(status=202)
    host = f"{service}.us-east-1.amazonaws.com"
    headers = {name: value for name, value in request.headers.items() if name != "Host"}
    prepared = AWSRequest(request.method, f"https://{host}{request.path}", headers, request.body).prepare()
    status, answered, body = botocore_stubber.process_request(prepared)
    return Reply(body or b"", status, {name: str(value) for name, value in answered.items()})


@contextmanager
def built_functions() -> Iterator[Functions]:
    """LAYERS may name a folder of layers that are built already."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(AWS_DEFAULT_REGION="us-east-1", AWS_EC2_METADATA_DISABLED="true")
    machine = platform.machine().replace("arm64", "aarch64")
    with tempfile.TemporaryDirectory() as scratch, moto_resources() as resources, Site() as aws:
        layers = Path(os.environ.get("LAYERS", scratch))
        for layer in {layer for each in LAYERS.values() for layer in each}:
            if not (layers / layer).exists():
                subprocess.run([ROOT / "layers/build", layer, machine, layers / layer], check=True)
        aws.answer = _ask_moto  # which also keeps no request
        client("events").create_event_bus(Name="bus")
        secret = client("secretsmanager").create_secret(Name="keys", SecretString="{}")["ARN"]
        named = replace(resources, event_bus="bus", api_keys=secret, indexer_function="indexer")
        yield Functions(layers, named, aws.url(""))
