import json
from itertools import chain, cycle, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop.protocol import rpc
from crm_desktop.protocol.rpc import MAX_DEPTH, MessageReader, frame

ROOMY = 1 << 20
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)

texts = st.text(st.sampled_from('"\\[]{}\n\0u é😀'), max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
messages = st.one_of(
    st.builds(rpc.request, st.integers(), texts, st.dictionaries(texts, values, max_size=2)),
    st.builds(rpc.success, st.integers(), values),
    st.builds(rpc.failure, st.integers(), st.integers(), texts),
)
chunk_sizes = st.lists(st.integers(1, 40), min_size=1, max_size=5)


def reader_of(stream, sizes=(ROOMY,), max_size=ROOMY):
    unread, sizes = bytearray(stream), cycle(sizes)

    def read():
        chunk = bytes(unread[: next(sizes)])
        del unread[: len(chunk)]
        return chunk

    return MessageReader(read, max_size)


@quick
@given(st.lists(messages, max_size=3), chunk_sizes)
def test_messages_survive_however_the_stream_is_cut(sent, sizes):
    reader = reader_of(b"".join(frame(message, ROOMY) for message in sent), sizes)
    assert [reader.next_message() for _ in sent] == sent
    with pytest.raises(EOFError):
        reader.next_message()


@quick
@given(texts, st.integers(MAX_DEPTH - 1, MAX_DEPTH + 2), chunk_sizes)
def test_depth_counts_real_brackets_and_none_in_strings(text, depth, sizes):
    value = text
    for level in range(depth - 1):
        value = [text, value] if level % 2 else {text: value}
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "result": value}).encode() + b"\n"
    if depth <= MAX_DEPTH:
        assert reader_of(line, sizes).next_message().result == value
    else:
        with pytest.raises(rpc.ProtocolError, match="nested"):
            reader_of(line, sizes).next_message()


@quick
@given(messages, st.integers(0, 60), st.binary(max_size=3), chunk_sizes)
def test_a_damaged_line_is_a_message_or_a_protocol_error(message, position, damage, sizes):
    line = rpc.encode(message)
    reader = reader_of(line[:position] + damage + line[position + 1 :] + b"\n", sizes)
    try:
        assert isinstance(reader.next_message(), rpc.RpcMessage)
    except rpc.ProtocolError as error:
        assert str(error).startswith("a malformed message")


@pytest.mark.parametrize(("filler", "fault"), [(b"x", "too large"), (b"[", "nested")])
def test_a_line_without_end_is_refused_while_it_arrives(filler, fault):
    chunks = chain(repeat(filler, 101), [b""])
    with pytest.raises(rpc.ProtocolError, match=fault):
        MessageReader(lambda: next(chunks), max_size=100).next_message()


def test_sender_and_reader_agree_on_the_largest_line():
    message = rpc.success(1, "é" * 50)
    size = len(rpc.encode(message))
    line = frame(message, size)
    assert reader_of(line, max_size=size).next_message() == message
    with pytest.raises(rpc.ProtocolError):
        frame(message, size - 1)
    with pytest.raises(rpc.ProtocolError):
        reader_of(line, max_size=size - 1).next_message()


@pytest.mark.parametrize(
    "line",
    [
        b"",
        b"secret",
        b'"secret"',
        b'[{"jsonrpc": "2.0", "id": 1, "result": "secret"}]',
        b'{"id": 1, "result": "secret"}',
        b'{"jsonrpc": "2.0", "method": "secret"}',
        b'{"jsonrpc": "2.0", "id": 1}',
        b'{"jsonrpc": "2.0", "id": true, "result": "secret"}',
        b'{"jsonrpc": "2.0", "id": 1, "method": "secret", "params": []}',
        b'{"jsonrpc": "2.0", "id": 1, "method": "secret", "result": 1}',
        b'{"jsonrpc": "2.0", "id": 1, "result": NaN}',
        b'{"jsonrpc": "2.0", "id": 1, "result": "secret\xff"}',
        b'{"jsonrpc": "2.0", "id": 1, "result": "secret\\ud800"}',
        pytest.param(b'{"jsonrpc": "2.0", "id": 1, "result": %s}' % (b"9" * 10**5), id="huge"),
    ],
)
def test_a_malformed_line_is_refused_without_being_quoted(line):
    with pytest.raises(rpc.ProtocolError, match="malformed") as caught:
        rpc.decode(line)
    assert "secret" not in str(caught.value)
