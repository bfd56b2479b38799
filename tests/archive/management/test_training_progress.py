"""Progress lines during training."""

from archive.management.training_progress import ProgressPrinter


def test_printer_throttles_steps_within_one_stage(monkeypatch):
    lines = []
    printer = ProgressPrinter(lines.append)
    for step in ("", "text, epoch 1", "text, epoch 2", "image, epoch 1"):
        printer.print_step(step, None)
    assert lines == ["text, epoch 1…", "image, epoch 1…"]
    monkeypatch.setattr("archive.management.training_progress.PRINT_INTERVAL_SECONDS", 0)
    printer.print_step("image, epoch 2", 120)
    assert lines[2].startswith("image, epoch 2: about 2 ")
