import contextlib

import pytest
import zmq
from frontend import TIMEOUT, FrontEnd, Manager


@pytest.fixture
def launch(tmp_path):
    """Start kernels, whose real standard error goes to tmp_path/stderr."""
    with contextlib.ExitStack() as stack:
        stderr = stack.enter_context((tmp_path / "stderr").open("w"))

        def launch(wrapper=(), **options):
            manager = Manager(connection_file=str(tmp_path / "kernel.json"), **options)
            manager.wrapper = wrapper
            manager.start_kernel(stderr=stderr)
            stack.callback(manager.shutdown_kernel, now=True)
            front_end = FrontEnd(manager)
            stack.callback(front_end.client.stop_channels)
            return front_end

        yield launch


@pytest.fixture
def kernel(launch):
    return launch()


@pytest.fixture
def connect(kernel):
    """Open bare libzmq sockets to the kernel."""
    context = zmq.Context()
    sockets = []

    def connect(kind, channel, **options):
        socket = context.socket(kind)
        sockets.append(socket)
        for name, value in {"rcvtimeo": TIMEOUT * 1000, **options}.items():
            setattr(socket, name, value)
        socket.connect(f"tcp://127.0.0.1:{getattr(kernel.manager, f'{channel}_port')}")
        return socket

    yield connect
    context.destroy(linger=0)
