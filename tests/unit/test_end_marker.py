import io
import subprocess

from ansible_collections.kube.api.plugins.module_utils._pods.end_marker import MarkedOutput


def test_the_marker_is_removed_for_every_chunk_size():
    before, after = bytes(range(40)), b"123 late output"
    for chunk_size in range(1, 100):
        output = MarkedOutput(stored := io.BytesIO())
        script = "\n".join(output.wrap_script(["exit 7"]))
        stream = before + subprocess.run(["sh", "-c", script], capture_output=True, check=False).stdout + after
        for index in range(0, len(stream), chunk_size):
            output.write(stream[index : index + chunk_size])
        assert (stored.getvalue(), output.exit_code) == (before + after, 7)
