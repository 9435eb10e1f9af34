import pytest
from batches_on_gpu import CHECKS


# Late copies show a consumer that does not wait for its batch, and early ones a buffer that is reused too soon.
@pytest.mark.parametrize("early_copies", [0, 1])
@pytest.mark.parametrize("check", CHECKS)
def test_batches_on_the_gpu(machine, check, early_copies):
    machine.install(devices=2, memory=1 << 20, early_copies=early_copies)
    run = machine.python("batches_on_gpu.py", check)
    assert run.status == 0, run.errors
