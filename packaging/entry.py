"""The frozen executable: the window, the command line, and each helper program."""

import sys

from crm_desktop.system import helper_programs

helper_programs.restore_environment()
helper_programs.run_helper_if_asked()

from crm_desktop.cli.main import main  # noqa: E402

sys.exit(main())
