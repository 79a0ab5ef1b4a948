"""Alerts on the deployed stack, under its roles, with their addresses in its secret."""

import json

import pytest

from sitefacts.aws.storage.clients import client
from testkit.smtp import Mailbox
from testkit.web import Site

pytestmark = pytest.mark.stack


def test_a_refresh_reaches_a_webhook_and_a_mailbox(stack, config, manifest):
    with Site() as hook, Mailbox() as mailbox:
        hook.serve("/in", "")
        secrets, secret_id = client("secretsmanager"), stack.resources.api_keys
        keys = json.loads(secrets.get_secret_value(SecretId=secret_id)["SecretString"])
        secrets.put_secret_value(
            SecretId=secret_id, SecretString=json.dumps(keys | {"HOOK": hook.url("/in")})
        )
        tables = "".join(f"[[datasets.alerted.alerts]]\nto = '{to}'\n" for to in ("${HOOK}", mailbox.url))
        dataset = stack.dataset("alerted", config(tables))
        dataset.run(manifest({"a": "10.00"}))
        run = dataset.run(manifest({"a": "12.00"}), refresh=True).run
        stack.until(lambda: hook.requests and mailbox.messages)

        (digest,) = (request.json() for request in hook.requests)
        assert digest["run"] == run
        assert digest["changes"] == list(dataset.changes())
        assert mailbox.messages[0]["Subject"] == "sitefacts alerted: 1 changed"
