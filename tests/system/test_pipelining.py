import threading

import pytest

from crm_desktop.system.pipelining import BatchPipeline, giving_way


def test_the_next_batch_is_read_while_the_last_waits():
    read = [threading.Event() for _ in range(4)]
    stored = []

    def batches():
        for number, event in enumerate(read):
            event.set()
            yield number

    def store(number):
        with giving_way():
            assert read[min(number + 1, 3)].wait(60)
        stored.append(number)

    with BatchPipeline(store) as writer:
        for batch in writer.in_spare_time(batches()):
            writer.submit(batch)
    assert stored == [0, 1, 2, 3]


@pytest.mark.parametrize("bad", [1, 3])
def test_nothing_is_stored_after_a_failure(bad):
    stored = []

    def store(number):
        if number == bad:
            raise OSError("No space left")
        stored.append(number)

    with pytest.raises(OSError, match="No space"), BatchPipeline(store) as writer:
        for batch in writer.in_spare_time(range(4)):
            writer.submit(batch)
    assert stored == list(range(bad))
