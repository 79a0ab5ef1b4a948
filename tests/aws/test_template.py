"""What the template promises, and an emulator would not notice the lack of."""

import json
import re
import tomllib
from fnmatch import fnmatch
from graphlib import TopologicalSorter
from pathlib import Path

from sitefacts.aws.handlers.dead_letters import MAX_RECEIVES
from sitefacts.domain.sources import TICKET_SECONDS
from sitefacts.pipeline.worker.claim import LEASE_SECONDS
from sitefacts.storage.layout import Partition
from testkit.template import functions, resources, template

QUEUES = resources("AWS::SQS::Queue")
SAMCONFIG = tomllib.loads((Path(__file__).parents[2] / "samconfig.toml").read_text())


def listed(value):
    return value if isinstance(value, list) else [value]


def allowed(function):
    """Each action and resource that its role allows, on a stack that is in no VPC."""
    name = functions()[function]["Role"].removesuffix(".Arn")
    role, shared = resources("AWS::IAM::Role")[name], resources("AWS::IAM::ManagedPolicy")
    policies = [shared[each] for each in role["ManagedPolicyArns"]] + role.get("Policies", [])
    policies += [policy for policy in resources("AWS::IAM::Policy").values() if name in policy["Roles"]]
    return {
        (action, resource)
        for policy in policies
        for statement in policy["PolicyDocument"]["Statement"]
        if isinstance(statement, dict) and statement["Effect"] == "Allow"
        for action in listed(statement["Action"])
        for resource in listed(statement["Resource"])
    }


def started_by(function):
    """The functions that it can cause to run, directly or through a queue or a bucket."""

    def may(action, target):
        return any(fnmatch(action, given) and fnmatch(target, where) for given, where in allowed(function))

    def starts(name, other):
        events = [event["Properties"] for event in other.get("Events", {}).values()]
        return (
            may("lambda:InvokeFunction", f"{name}.Arn")
            or any(may("sqs:SendMessage", event["Queue"]) for event in events if "Queue" in event)
            or any(
                may("s3:PutObject", f"${{{each['Bucket']}.Arn}}/manifests/a")
                for each in events
                if "Bucket" in each
            )
        )

    return {name for name, other in functions().items() if starts(name, other)}


def test_no_chain_of_invocations_can_return_to_a_function():
    """So none is longer than the number of functions, which is half of what Lambda stops at."""
    chains = {function: started_by(function) for function in functions()}
    assert len(list(TopologicalSorter(chains).static_order())) == 8  # raises on a cycle
    assert chains["DispatchFunction"] == {"WorkerFunction", "IndexerFunction", "DeadLetterFunction"}
    assert chains["WorkerFunction"] == chains["DeadLetterFunction"] == set()


def test_each_function_has_a_narrow_role_of_its_own():
    assert len({function["Role"] for function in functions().values()}) == len(functions())
    for function in functions():
        for action, resource in allowed(function):
            assert resource != "*"
            assert not fnmatch("dynamodb:Scan", action)
    assert not [
        action for action, _ in allowed("SearchFunction") if re.search("Put(Item|Object)|Delete", action)
    ]


def test_the_timers_nest():
    timeout, queue = functions()["WorkerFunction"]["Timeout"], QUEUES["WorkQueue"]
    assert timeout < LEASE_SECONDS
    assert 6 * timeout <= queue["VisibilityTimeout"] < TICKET_SECONDS
    assert queue["RedrivePolicy"]["maxReceiveCount"] == MAX_RECEIVES
    assert QUEUES["UrgentQueue"] == queue
    assert QUEUES["DeadLetterQueue"]["MessageRetentionPeriod"] == 14 * 24 * 3600


def test_no_failure_is_dropped_unseen():
    for name, function in functions().items():
        events = list(function.get("Events", {}).values())
        if events and events[0]["Type"] == "SQS":
            assert events[0]["Properties"]["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
        elif name not in ("WebhookFunction", "SearchFunction"):
            destinations = function["EventInvokeConfig"]["DestinationConfig"]
            assert "OnFailure" in destinations
            assert all(
                ("sqs:SendMessage", each["Destination"]) in allowed(name) for each in destinations.values()
            )


def test_an_alarm_is_raised_unless_ticks_end_well():
    ended = functions()["DispatchFunction"]["EventInvokeConfig"]["DestinationConfig"]["OnSuccess"]
    alarm = resources("AWS::CloudWatch::Alarm")["SilentDispatcherAlarm"]
    assert alarm["Dimensions"][0]["Value"] == ended["Destination"].replace(".Arn", ".QueueName")
    assert (alarm["ComparisonOperator"], alarm["TreatMissingData"]) == ("LessThanThreshold", "breaching")


def test_data_is_private_and_outlives_the_stack():
    for name in ("Table", "ManifestBucket", "EvidenceBucket"):
        resource = template()["Resources"][name]
        assert resource["DeletionPolicy"] == "RetainExceptOnCreate"  # a failed first deploy leaves nothing
        assert resource["UpdateReplacePolicy"] == "Retain"
    for bucket in resources("AWS::S3::Bucket").values():
        assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
    routes = resources("AWS::ApiGatewayV2::Route").values()
    assert [each["RouteKey"] for each in routes if "AuthorizationType" not in each] == [
        "POST /webhooks/{hook_id}"
    ]


def test_the_render_function_is_the_worker_with_a_queue_that_only_dispatchers_fill():
    render, worker = resources("AWS::Lambda::Function")["RenderFunction"], functions()["WorkerFunction"]
    assert render["Role"] == worker["Role"]
    assert render["Timeout"] == worker["Timeout"]
    assert QUEUES["RenderQueue"] == QUEUES["WorkQueue"]
    for function in functions():
        rights = allowed(function)
        sends_work = ("sqs:SendMessage*", "WorkQueue.Arn") in rights
        assert (("sqs:SendMessage*", "RenderQueue.Arn") in rights) == sends_work


def test_a_stack_without_an_image_has_nothing_for_rendering():
    assert template()["Parameters"]["RenderImage"]["Default"] == ""
    conditions = {each.get("Condition") for name, each in template()["Resources"].items() if "Render" in name}
    assert conditions == {"Renders"}
    # Or `sam deploy` would refuse every stack, for want of an image repository.
    assert resources("AWS::Lambda::Function")["RenderFunction"]["PackageType"] != "Image"


def test_the_dashboard_shows_every_alarm_that_every_stack_has():
    widgets = json.loads(resources("AWS::CloudWatch::Dashboard")["Dashboard"]["DashboardBody"])["widgets"]
    assert widgets[0]["properties"]["alarms"] == [
        f"${{{name}.Arn}}" for name in resources("AWS::CloudWatch::Alarm") if name != "OldestRenderAlarm"
    ]


def test_the_search_function_cannot_read_the_sessions_of_sites():
    (statement,) = resources("AWS::IAM::ManagedPolicy")["HideSessions"]["PolicyDocument"]["Statement"]
    hidden = statement["Condition"]["ForAnyValue:StringEquals"]["dynamodb:LeadingKeys"]
    assert hidden == [Partition.SESSIONS.key(), Partition.FAILED_SIGN_INS.key()]
    assert "HideSessions" in resources("AWS::IAM::Role")["SearchRole"]["ManagedPolicyArns"]


def parameters(environment):
    """Each parameter's value, as `sam deploy --config-env` gives them."""
    values = {name: each["Default"] for name, each in template()["Parameters"].items()}
    for override in SAMCONFIG[environment]["deploy"]["parameters"]["parameter_overrides"].split():
        name, value = override.split("=")
        assert name in values
        values[name] = int(value) if value.isdigit() else value
    return values


def megabytes(environment):
    usual = template()["Globals"]["Function"]["MemorySize"]
    sizes = {name: each.get("MemorySize", usual) for name, each in functions().items()}
    return {name: parameters(environment).get(size, size) for name, size in sizes.items()}


def test_the_default_stack_fits_a_new_account():
    assert set(megabytes("default").values()) == {512}
    urgent = functions()["WorkerFunction"]["Events"]["UrgentTickets"]["Properties"]
    urgent_workers = urgent["ScalingConfig"]["MaximumConcurrency"]
    long_running = ["DispatchFunction", "ScheduleFunction", "IndexerFunction"]
    brief = 2  # a search, a webhook, an upload, a command's nudge or a dead letter
    assert parameters("default")["MaximumConcurrency"] + urgent_workers + len(long_running) + brief <= 10
    assert not [name for name, each in functions().items() if "ReservedConcurrentExecutions" in each]


def test_prod_has_more_memory_for_what_grows_with_a_dataset():
    raised = {name.removesuffix("Function") for name, size in megabytes("prod").items() if size > 512}
    assert raised >= {"Manifest", "Schedule", "Dispatch", "Indexer", "Search"}
    assert resources("AWS::Lambda::Function")["RenderFunction"]["MemorySize"] in template()["Parameters"]


def test_every_function_can_be_put_in_the_network_that_it_may_fetch():
    condition, network, _ = template()["Globals"]["Function"]["VpcConfig"]
    assert network == {"SubnetIds": [",", "Subnets"], "SecurityGroupIds": [",", "SecurityGroups"]}
    assert resources("AWS::Lambda::Function")["RenderFunction"]["VpcConfig"][:2] == [condition, network]

    statements = resources("AWS::IAM::ManagedPolicy")["RunFunction"]["PolicyDocument"]["Statement"]
    allow, deny = (each[1] for each in statements if isinstance(each, list) and each[0] == condition)
    assert "ec2:CreateNetworkInterface" in allow["Action"]
    assert deny["Condition"] == {"Null": {"lambda:SourceFunctionArn": "false"}}
    assert all("RunFunction" in role["ManagedPolicyArns"] for role in resources("AWS::IAM::Role").values())
