"""The supervisor's handling of failing child processes."""

import pytest

from archive.errors import InvalidRequestError
from archive.workers.processes import ChildProcess
from archive.workers.supervisor import Supervisor


def test_supervisor_reports_log_of_crash_loop(transactional_db, monkeypatch):
    monkeypatch.setattr("archive.workers.supervisor.TICK_SECONDS", 0.05)
    with Supervisor() as supervisor:
        supervisor.start_processes([ChildProcess("broken", ["no_such_module"])])
        with pytest.raises(InvalidRequestError, match="No module named no_such_module"):
            supervisor.wait_for_failure(timeout=30)
