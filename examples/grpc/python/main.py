"""Creates a task, claims it and completes it, through Steward's gRPC API."""

import os
import uuid

import grpc
from google.rpc import error_details_pb2
from grpc_status import rpc_status

from steward.task.v1 import task_pb2, task_pb2_grpc

ADDRESS = os.environ.get("STEWARD_ADDRESS", "127.0.0.1:7420")
PROJECT = os.environ.get("STEWARD_PROJECT", "")
CALL = {"metadata": [("authorization", f"Bearer {os.environ['STEWARD_TOKEN']}")], "timeout": 60}
AGENT = "python-example"


def open_channel():
    if ADDRESS.startswith("https://"):
        return grpc.secure_channel(ADDRESS.removeprefix("https://"), grpc.ssl_channel_credentials())
    return grpc.insecure_channel(ADDRESS.removeprefix("http://"))


def field_at_fault(error):
    status = rpc_status.from_call(error)
    info = error_details_pb2.ErrorInfo()
    if status and any(detail.Unpack(info) for detail in status.details):
        return info.metadata.get("field")
    return None


with open_channel() as channel:
    tasks = task_pb2_grpc.TaskServiceStub(channel)

    # With a request id, the call is safe to repeat.
    create = task_pb2.CreateTaskRequest(project=PROJECT, title="Hello from Python", request_id=str(uuid.uuid4()))
    task = tasks.CreateTask(create, **CALL).task
    print("created", task.id, task.status)

    task = tasks.ClaimTask(task_pb2.ClaimTaskRequest(project=PROJECT, id=task.id, agent=AGENT), **CALL).task
    print("claimed", task.id, task.status)

    # An agent that pushed its work would give `branch` instead.
    task = tasks.CompleteTask(task_pb2.CompleteTaskRequest(id=task.id, agent=AGENT, no_changes=True), **CALL).task
    print("completed", task.id, task.status)

    try:
        tasks.CreateTask(task_pb2.CreateTaskRequest(project=PROJECT, title=""), **CALL)
    except grpc.RpcError as error:
        print("refused", error.code().name, field_at_fault(error))
