import uuid

import pytest

from tests.scripting.scripts import error_of, result_of


# From RFC 4648, 1321, 3174, 2202 and 4231.
@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("qie.base64Encode('fooba')", "Zm9vYmE="),
        ("qie.base64Encode(new Uint8Array([0, 251, 255]).subarray(1))", "+/8="),
        ("qie.base64Encode('é', 'iso-8859-1')", "6Q=="),
        ("qie.base64Decode('Zm9v\\r\\nYmE')", "fooba"),
        ("[...qie.base64Decode('-_8', 'bytes')]", [251, 255]),
        ("qie.base64Decode(qie.base64Encode(message)) === message.toString()", True),
        ("qie.hash('md5', 'abc')", "900150983cd24fb0d6963f7d28e17f72"),
        ("qie.hash('SHA1', 'abc', 'base64')", "qZk+NkcGgWq6PiVxeFDCbJzQ2J0="),
        ("qie.hash('sha-1', 'abc', 'base64url')", "qZk-NkcGgWq6PiVxeFDCbJzQ2J0"),
        (
            "qie.hmac('HmacSHA1', new Uint8Array(20).fill(11), 'Hi There')",
            "b617318655057264e28bc0b6fb378c8ef146be00",
        ),
        ("qie.bytesToString(qie.stringToBytes('𠮷é', 'utf-16'), 'utf-16')", "𠮷é"),
        ("qie.bytesToString([0xef, 0xbb, 0xbf, 65])", "A"),
    ],
)
def test_encodings_and_digests_match_the_standards(call, expected):
    assert result_of(f"return {call}") == expected


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("qie.base64Decode('Zm9v*mE=')", "not Base64"),
        ("qie.base64Decode('Zm9vY')", "not Base64"),
        ("qie.base64Decode('Zg==Zg==')", "not Base64"),
        ("qie.base64Decode('/w==')", "not utf-8 text"),
        ("qie.stringToBytes('€', 'latin-1')", "cannot be written"),
        ("qie.bytesToString([65], 'hex')", "unknown character set"),
        ("qie.bytesToString([300])", "must be bytes"),
        ("qie.hash('abc', 'SHA-256')", "unknown algorithm"),
        ("qie.hash('SHA-256', undefined)", "not undefined"),
        ("qie.hmac('SHA-256', null, 'a')", "the key is empty"),
    ],
)
def test_bad_input_is_refused_and_never_garbled(call, cause):
    assert cause in error_of(call)


def test_each_uuid_is_new():
    first, second = result_of("return [qie.getUUID(), qie.getUUID()]")
    assert first != second
    assert uuid.UUID(first).version == 4
