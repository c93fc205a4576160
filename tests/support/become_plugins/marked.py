"""A way to `become` that needs no privilege: it only marks the command's environment."""

from ansible.plugins.become import BecomeBase

DOCUMENTATION = """
name: marked
short_description: Sets BECAME
description: Runs the command with the user's name in the variable BECAME.
options:
  become_user:
    description: The name.
    keyword: [{name: become_user}]
  become_pass:
    description: Not used.
"""


class BecomeModule(BecomeBase):
    name = "marked"

    def build_become_command(self, command, shell):
        super().build_become_command(command, shell)
        return f"env BECAME={self.get_option('become_user')} {self._build_success_command(command, shell)}"
