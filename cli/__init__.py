"""The command line. A subcommand is one module here, with `add_arguments` and `run`.

Its docstring is its help. Every module is imported for `--help`, so each imports bpy and torch
only inside `run`.
"""

import argparse
import sys
from collections.abc import Sequence

from ..common.discovery import modules_in
from ..errors import LipwrightError
from ._shared import say
from ._shell import expand_wildcards, print_any_text, reader_has_gone
from ._wording import for_command_line


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("lipwright", description="Turn speech into facial animation.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in modules_in(__name__).items():
        about = module.__doc__ or ""
        command = commands.add_parser(
            name.replace("_", "-"), help=about.partition("\n")[0], description=about
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    expand_wildcards(options)
    print_any_text()
    try:
        code = options.run(options) or 0
        sys.stdout.flush()
        return code
    except OSError as error:
        if not reader_has_gone(error):
            raise
        return 141
    except LipwrightError as error:
        say(for_command_line(str(error)))
    except ModuleNotFoundError as error:
        if error.name != "bpy":
            raise
        say('This command needs Blender. Run pip install ".[blender]" on Python 3.11 or 3.13.')
    except KeyboardInterrupt:
        return 130
    return 1
