"""Jupyter's own test suite for kernels, with every sample that it takes."""

import pytest
from client import TIMEOUT, eventually

suite = pytest.importorskip("jupyter_kernel_test")


class TestKernel(suite.KernelTests):
    kernel_name = "gokernel"
    language_name = "go"
    file_extension = ".go"

    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "oops")'
    code_generate_error = 'panic("oops")'
    code_page_something = "tensor.Zeros?"
    code_inspect_sample = "tensor.Zeros"
    code_clear_output = "display.Clear()"
    code_history_pattern = "6 ? 7"
    supported_history_operations = ("tail", "range", "search")

    completion_samples = (
        {"text": "fmt.Printl", "matches": {"Println"}},
        {"text": "%memst", "matches": {"%memstat"}},
    )
    complete_code_samples = ("1", "x := 1", "func f() {\n}", "%who", "!ls", "x?", "%%time\n1\n")
    incomplete_code_samples = ("for {", "f(1,", "1 +", "`a", "/* a", "%%time\n1", "!ls \\")
    invalid_code_samples = ("x := )", "1 2", '"a', "%nonsense", "%%time\nx := := 1\n")
    code_execute_result = (
        {"code": "6 * 7", "result": "42"},
        {"code": 'strings.ToUpper("é")', "result": "É"},
        {"code": "tensor.Ones(2, 3).Sum().Item()", "result": "6"},
    )
    code_display_data = (
        {"code": "display.Image(tensor.Rand(8, 8))", "mime": "image/png"},
        {"code": 'display.HTML("<b>bold</b>")', "mime": "text/html"},
        {"code": "%memstat", "mime": "text/plain"},
    )

    def execute_helper(self, *args, **options):
        """The suite gives each broadcast 0.1 s, which a busy machine may not keep to."""
        channel = self.kc.iopub_channel
        get = channel.get_msg
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(channel, "get_msg", lambda timeout: get(timeout=TIMEOUT))
            return super().execute_helper(*args, **options)


class TestWelcome(suite.IopubWelcomeTests):
    kernel_name = "gokernel"
    support_iopub_welcome = True

    def tearDown(self):
        # jupyter_client's heartbeat thread never ends if it is stopped before it has begun.
        eventually(lambda: self.kc.hb_channel.socket)
