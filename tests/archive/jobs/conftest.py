from tests.support.reader_stubs import stub_encoder, stub_ocr  # noqa: F401
