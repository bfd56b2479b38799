"""The allocation of devices to workers, and starting workers on demand."""

from archive.jobs import publishing, routing
from archive.models.jobs import Queue
from archive.workers import pools, processes


def test_each_gpu_gets_one_inference_process_and_page_workers_none(monkeypatch):
    monkeypatch.setattr(pools, "list_gpus", lambda: ["cuda:0", "cuda:1"])
    inference_pools = pools.create_pools(Queue.INFERENCE)
    assert [
        (pool.process_count, pool.environment["PIGEONHOLE_DEVICE"]) for pool in inference_pools
    ] == [
        (1, "cuda:0"),
        (1, "cuda:1"),
    ]
    [page_pool] = pools.create_pools(Queue.PAGES)
    assert page_pool.environment["PIGEONHOLE_DEVICE"] == "cpu"


def test_standby_worker_is_needed_from_a_message_until_the_keepalive(
    settings, tmp_path, monkeypatch
):
    settings.EMBEDDED_BROKER_DIR = tmp_path / "busy"
    worker = processes.StandbyWorker(*pools.create_pools(Queue.TRAINING))
    assert not worker.is_needed()
    publishing.send_message(routing.WARM_TRAINING_TASK)
    assert worker.is_needed()
    settings.EMBEDDED_BROKER_DIR = tmp_path / "empty"
    assert worker.is_needed()
    monkeypatch.setattr(processes, "KEEPALIVE_SECONDS", 0)
    assert not worker.is_needed()
