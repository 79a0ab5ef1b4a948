"""From an uploaded PDF to a cited hit, for the right callers only."""

import json

import boto3
import pytest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError

from sitefacts.aws.storage.clients import client
from sitefacts.demo.pdf import write_pdf

pytestmark = pytest.mark.stack

MANUAL = ["# Installing\nMount the valve upright.", "# Torque\nThe maximum torque of the V-22 stem is 45 Nm."]
SETTINGS = '[datasets.{}]\nschema = "none"\nsearch = true'


def new_caller(name):
    """A user whom IAM lets call the API."""
    iam = client("iam")
    arn = iam.create_user(UserName=name)["User"]["Arn"]
    allow = {"Effect": "Allow", "Action": "execute-api:Invoke", "Resource": "*"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [allow]})
    iam.put_user_policy(UserName=name, PolicyName="call", PolicyDocument=policy)
    key = iam.create_access_key(UserName=name)["AccessKey"]
    return arn, Credentials(key["AccessKeyId"], key["SecretAccessKey"])


def test_an_uploaded_pdf_is_cited_to_its_tenant_and_group_alone(stack, config, tmp_path):
    (tmp_path / "notes.md").write_text("# Returns\n\nGoods may be sent back within thirty days.")
    (tmp_path / "notes.csv").write_text("id,file\nnotes,notes.md\n")
    for name in ("acme", "rival"):
        assert stack.dataset(name, config(SETTINGS.format(name))).run(tmp_path / "notes.csv").whole
    assert stack.dataset("rival").search("sending goods back")[0].source_id == "notes"

    stack.upload("uploads/acme/manual.pdf", write_pdf("V-22 manual", MANUAL))
    rows = (
        "id,file,groups,open_url\nmanual,uploads/acme/manual.pdf,engineering,https://docs.example.com/v22.pdf"
    )
    stack.upload("manifests/acme/manuals.csv", rows.encode())
    callers = {}
    for name, dataset, group in [
        ("engineer", "acme", "engineering"),
        ("clerk", "acme", "sales"),
        ("other", "rival", "engineering"),
    ]:
        arn, callers[name] = new_caller(name)
        stack.command("readers", "grant", arn, "--group", group, "--dataset", dataset)
    callers["stranger"] = new_caller("stranger")[1]

    def call(name, route="search", **more):
        body = json.dumps({"query": "What is the maximum torque of the V-22 stem?", **more}).encode()
        return stack.post(route, body, credentials=callers.get(name))

    def manual_hits(name):
        return [hit for hit in call(name).raise_for_status().json()["hits"] if hit["source_id"] == "manual"]

    hit = stack.until(lambda: manual_hits("engineer"))[0]
    assert (hit["page"], hit["url"]) == (2, "https://docs.example.com/v22.pdf#page=2")
    assert "45 Nm" in hit["text"]
    assert "45 Nm" in call("engineer", "ask").raise_for_status().text
    assert manual_hits("clerk") == manual_hits("other") == []
    assert "45 Nm" not in call("clerk", "ask").raise_for_status().text
    assert call("clerk", groups=["engineering"]).status_code == 400
    assert [call(name, dataset="acme").status_code for name in ("other", "stranger", "unsigned")] == [403] * 3

    # Nor can a reader go round the endpoint, which also shows that the emulator enforces IAM.
    clerk = callers["clerk"]
    s3 = boto3.client("s3", aws_access_key_id=clerk.access_key, aws_secret_access_key=clerk.secret_key)
    with pytest.raises(ClientError, match="AccessDenied"):
        s3.get_object(Bucket=stack.resources.manifest_bucket, Key="uploads/acme/manual.pdf")
