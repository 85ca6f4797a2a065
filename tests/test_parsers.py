"""The fuzzer's targets on seeded damage, and the inputs with which it has broken them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.fuzz.targets import TARGETS

JUNK = st.binary(max_size=4) | st.text('\n"\\,;:/@.[]<>0-', max_size=4).map(str.encode)
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 8), JUNK), min_size=1, max_size=3)


@pytest.mark.parametrize("name", TARGETS)
def test_a_sound_input_is_read(tmp_path, name):
    """Otherwise the fuzzer might never get past the first check."""
    TARGETS[name].check(TARGETS[name].seeds[0], tmp_path / "input")


def test_a_proxy_that_names_its_end_in_bytes_that_are_not_text(tmp_path):
    TARGETS["proxy"].run(b"socks|\5\0|\5\0\0\3\1\xff\0P", tmp_path)


@pytest.mark.parametrize("name", TARGETS)
@settings(derandomize=True, deadline=None, max_examples=30)
@given(choice=st.integers(0, 99), edits=EDITS)
def test_damage_gives_a_sound_result_or_our_own_error(tmp_path_factory, name, choice, edits):
    target = TARGETS[name]
    data = bytearray(target.seeds[choice % len(target.seeds)])
    for place, lost, junk in edits:
        start = len(data) * place // 1000
        data[start : start + lost] = junk
    target.run(bytes(data), tmp_path_factory.getbasetemp() / "damaged")
