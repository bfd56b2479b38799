"""The directory transport."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from archive.celery import app


@pytest.fixture(autouse=True)
def broker_directory(settings, tmp_path):
    settings.EMBEDDED_BROKER_DIR = tmp_path
    return tmp_path


def put_numbers(numbers):
    with app.connection() as broker:
        for number in numbers:
            broker.Producer().publish(number, routing_key="numbers")


def take_numbers():
    numbers = []
    with app.connection() as broker:
        while message := broker.default_channel.basic_get("numbers", no_ack=True):
            numbers.append(message.decode())
    return numbers


def test_each_message_reaches_one_consumer_in_order():
    put_numbers(range(200))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: take_numbers(), range(4)))
    assert all(numbers == sorted(numbers) for numbers in results)
    assert sorted(number for numbers in results for number in numbers) == list(range(200))


def test_truncated_message_is_dropped(broker_directory):
    put_numbers([1, 2])
    min(broker_directory.glob("queues/numbers/*")).write_text('{"bo')
    assert take_numbers() == [2]


def test_binding_and_its_messages_end_with_the_connection(broker_directory):
    mailbox = app.control.mailbox
    with app.connection() as client:
        with app.connection() as worker:
            mailbox.get_queue("one@host")(worker.default_channel).declare()
            app.control.broadcast("ping", connection=client)
            assert len(list(broker_directory.glob("queues/one@host*/*"))) == 1
        assert client.default_channel.get_table(mailbox.exchange.name) == []
    assert not list(broker_directory.glob("*/*/*"))
