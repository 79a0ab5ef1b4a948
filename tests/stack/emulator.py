"""The real template, built by SAM and deployed to MiniStack on loopback with IAM enforced."""

import inspect
import json
import os
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest

import sitefacts
from sitefacts.aws.client.stack import Stack
from sitefacts.aws.storage.clients import client
from sitefacts.aws.storage.invocations import call_function
from testkit.aws import reports_in
from testkit.template import functions

ROOT = Path(__file__).parents[2]
NAME = "sitefacts-test"
ARCHITECTURE = "arm64" if os.uname().machine in ("arm64", "aarch64") else "x86_64"
# It only ends a test that would hang. No test may count on the machine to do a thing within some time.
HUNG_SECONDS = 900


def eventually(check, *, meanwhile=lambda: None):
    """The first true value that `check` gives."""
    deadline = time.monotonic() + HUNG_SECONDS
    while not (value := check()):
        assert time.monotonic() < deadline, f"It never came true: {inspect.getsource(check).strip()}"
        meanwhile()
        time.sleep(0.3)
    return value


def tool(name):
    path = ROOT / ".tools" / name / "bin" / name
    if not path.exists():
        pytest.fail(f"{name} is not installed. Run `make test-stack`.")
    return path


def sam(folder, *arguments):
    # With a fresh note of the last check, SAM does not look for a newer version of itself.
    (folder / "metadata.json").write_text(json.dumps({"lastVersionCheck": time.time()}))
    quiet = {
        "__SAM_CLI_APP_DIR": str(folder),
        "SAM_CLI_TELEMETRY": "0",
        "SAM_CLI_POLL_DELAY": "0.5",
        "DOCKER_HOST": f"unix://{folder}/none.sock",
    }
    done = subprocess.run(
        [tool("sam"), *map(str, arguments)], cwd=ROOT, env=os.environ | quiet, capture_output=True, text=True
    )
    assert done.returncode == 0, _without_progress(done.stdout + done.stderr)


def _without_progress(output):
    """Or the reason for a failed deploy would be lost among uploads and the steps of its rollback."""
    lines = filter(str.strip, output.splitlines())
    told = "\n".join(line for line in lines if not line.lstrip().startswith("Uploading to"))
    return told.partition("DELETE_IN_PROGRESS")[0][-8000:]


def deploy(build, name, *parameters):
    sam(
        build.parent,
        *("deploy", "--template-file", build / "template.yaml", "--stack-name", name),
        *("--s3-bucket", "artifacts", "--capabilities", "CAPABILITY_IAM", "--no-confirm-changeset"),
        *("--parameter-overrides", f"Architecture={ARCHITECTURE}", *parameters),
    )
    # A function shares this machine's cores with all else. tests/aws/test_template.py holds the real timers.
    for logical, physical in parts_of(name).items():
        if logical in functions():
            client("lambda").update_function_configuration(FunctionName=physical, Timeout=HUNG_SECONDS)


def parts_of(name):
    parts = client("cloudformation").list_stack_resources(StackName=name)["StackResourceSummaries"]
    return {part["LogicalResourceId"]: part["PhysicalResourceId"] for part in parts}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def ministack(folder, environment):
    """Gives its URL. The functions that it runs inherit `environment`."""
    port = free_port()
    settings = {
        "BIND_HOST": "127.0.0.1",
        "MINISTACK_HOST": "127.0.0.1",
        "GATEWAY_PORT": str(port),
        "AUTH": "true",
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
        "TMPDIR": str(folder),
        "PYTHONPATH": "",  # or a function could import what its layers lack
        "DOCKER_HOST": f"unix://{folder}/none.sock",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
    }
    with (folder / "ministack.log").open("w") as log:
        process = subprocess.Popen(
            [tool("ministack")],
            env=os.environ | settings | environment,
            cwd=folder,
            stdout=log,
            stderr=log,
        )

    def listening():
        assert process.poll() is None, (folder / "ministack.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(listening)
        yield settings["AWS_ENDPOINT_URL"]
    finally:
        process.kill()  # its functions end when their input does
        process.wait()


def listen_to(bus):
    """The URL of a new queue that gets the bus's events."""
    name, sqs, events = f"events-{uuid.uuid4().hex}", client("sqs"), client("events")
    url = sqs.create_queue(QueueName=name)["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    allow = {"Effect": "Allow", "Principal": {"Service": "events.amazonaws.com"}, "Action": "sqs:SendMessage"}
    policy = {"Version": "2012-10-17", "Statement": [allow | {"Resource": arn}]}
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": json.dumps(policy)})
    events.put_rule(Name=name, EventBusName=bus, EventPattern=json.dumps({"source": ["sitefacts"]}))
    events.put_targets(Rule=name, EventBusName=bus, Targets=[{"Id": "queue", "Arn": arn}])
    return url


class Deployed:
    """What an operator can do with the stack."""

    def __init__(self, endpoint, emulator_log):
        self.endpoint = endpoint
        self.emulator_log = emulator_log
        self.resources = Stack(NAME).resources
        self.store = self.resources.store()
        self.parts = parts_of(NAME)

    def dataset(self, name, config=None):
        return sitefacts.open_dataset(name, stack=NAME, config=config)

    def command(self, *words, status=0):
        """The JSON Lines that the command prints."""
        line = [sys.executable, "-m", "sitefacts", *map(str, words), "--stack", NAME, "--json"]
        done = subprocess.run(line, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return [json.loads(each) for each in done.stdout.splitlines()]

    def invoke(self, function, event):
        return call_function(self.parts[function], event)

    def tick(self):
        assert self.invoke("DispatchFunction", {}) == []

    def until(self, check):
        """Tick until `check` gives something."""
        return eventually(check, meanwhile=self.tick)

    def upload(self, key, data):
        return client("s3").put_object(Bucket=self.resources.manifest_bucket, Key=key, Body=data)["VersionId"]

    def reports(self, dataset):
        return reports_in(self.resources.manifest_bucket, f"{dataset}/")

    def prices(self, dataset):
        return {row["id"]: row["data"] and row["data"]["price"] for row in self.dataset(dataset).records()}

    def post(self, path, body, headers=None, credentials=None):
        url = f"{self.endpoint}/_aws/execute-api/{self.parts['Api']}/v1/{path}"
        request = AWSRequest("POST", url, {"Content-Type": "application/json", **(headers or {})}, body)
        if credentials:
            SigV4Auth(credentials, "execute-api", "us-east-1").add_auth(request)
        headers = dict(request.headers)
        return httpx.post(url, content=body, headers=headers, timeout=HUNG_SECONDS, trust_env=False)

    def log_lines(self, since=0):
        """All that the functions have written."""
        paginator = client("logs").get_paginator("filter_log_events")
        pages = paginator.paginate(logGroupName=self.parts["Logs"], startTime=int(since * 1000))
        return [line for page in pages for event in page["events"] for line in event["message"].splitlines()]

    def log(self, dataset):
        """The JSON lines that the functions have written about a dataset."""
        lines = (json.loads(line) for line in self.log_lines() if line.startswith("{"))
        return [line for line in lines if line.get("dataset") == dataset]
