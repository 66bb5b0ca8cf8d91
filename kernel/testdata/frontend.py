"""A front end, made of jupyter_client, for the language in language_test.go."""

import os

from jupyter_client import BlockingKernelClient, KernelManager
from jupyter_client.kernelspec import KernelSpec

TIMEOUT = 30  # only a failing test waits this long


class Manager(KernelManager):
    wrapper = ()  # a command that runs the kernel

    @property
    def kernel_spec(self):
        argv = [*self.wrapper, os.environ["TEST_KERNEL"], "serve", "{connection_file}"]
        return KernelSpec(argv=argv)


class FrontEnd:
    def __init__(self, manager):
        self.manager = manager
        self.process = manager.provisioner.process
        self.client = BlockingKernelClient()
        self.client.load_connection_info(manager.get_connection_info())
        self.client.start_channels(hb=False)
        self.welcome = self.next_broadcast()

    def send(self, kind, content, channel="shell"):
        message = self.client.session.msg(kind, content)
        getattr(self.client, f"{channel}_channel").send(message)
        return message["msg_id"]

    def reply(self, request, channel="shell"):
        """Return the content of the next reply, which must answer request."""
        message = getattr(self.client, f"get_{channel}_msg")(timeout=TIMEOUT)
        parent = message["parent_header"]
        assert parent["msg_id"] == request
        assert message["msg_type"] == parent["msg_type"].replace("_request", "_reply")
        return message["content"]

    def next_broadcast(self):
        return self.client.get_iopub_msg(timeout=TIMEOUT)

    def broadcasts(self, request):
        """Yield the type and content of each broadcast that request causes, up to its idle."""
        while True:
            message = self.next_broadcast()
            if message["parent_header"].get("msg_id") == request:
                if message["content"] == {"execution_state": "idle"}:
                    return
                yield message["msg_type"], message["content"]

    def ask(self, kind, content, channel="shell"):
        """Return a request's reply, and what was broadcast between its busy and its idle."""
        request = self.send(kind, content, channel)
        busy, *broadcasts = self.broadcasts(request)
        assert busy == ("status", {"execution_state": "busy"})
        return self.reply(request, channel), broadcasts

    def run(self, code, **options):
        """Return a cell's reply and its outputs."""
        reply, broadcasts = self.ask("execute_request", {"code": code, **options})
        return reply, [b for b in broadcasts if b[0] != "execute_input"]

    def value(self, code):
        _, outputs = self.run(code)
        return outputs[-1][1]["data"]["text/plain"]

    def start(self, code):
        """Send a cell, and return its request once it has printed."""
        request = self.send("execute_request", {"code": code})
        self.await_output(request)
        return request

    def await_output(self, request):
        assert any(kind == "stream" for kind, _ in self.broadcasts(request))


def printed(outputs, stream="stdout"):
    return "".join(c["text"] for kind, c in outputs if kind == "stream" and c["name"] == stream)
