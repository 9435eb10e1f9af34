"""The stand-in is only worth what it refuses."""

import signal

import pytest
from rules_of_cuda import CHECKS


@pytest.mark.parametrize("check", CHECKS)
def test_it_keeps_the_rule(machine, check):
    machine.install(lenient=1, devices=10)
    run = machine.python("rules_of_cuda.py", check)
    assert run.status == 0, run.errors


def test_a_broken_rule_ends_the_process_so_that_no_caller_can_ignore_it(machine):
    run = machine.python("rules_of_cuda.py", "threads_may_not_diverge")
    assert run.status == -signal.SIGABRT
    assert "kernel diverge: not all threads of a block reach the same barrier" in run.errors
