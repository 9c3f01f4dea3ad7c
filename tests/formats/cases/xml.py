from hypothesis import strategies as st

from tests.support.formats import FormatCase

XML_CHARACTERS = st.characters(codec="utf-8", min_codepoint=0x20, exclude_characters="\ufffe\uffff")

CASE = FormatCase(
    message=b"<?xml version='1.0' encoding=\"UTF-8\"?>\r\n<!-- kept -->\r\n"
    b'<patient xmlns="urn:example:people"\r\n    xmlns:x="urn:example:extra" id = \'7\' >\r\n'
    b'  <name use="official" x:rank="1&#x20;"><family>Smith &amp; Sons</family>\r\n'
    b"    <given>Ren&#233;e</given><given><![CDATA[<Jo>]]></given></name>\r\n"
    b"  <x:note>one\r\ntwo<?keep this?></x:note><empty/><open></open>\r\n</patient>\r\n",
    values={
        "/patient/@id": ["7"],
        "/patient/name/family": ["Smith & Sons"],
        "//given": ["Renée", "<Jo>"],
        "/patient/name[@use='official']/given[2]/text()": ["<Jo>"],
        "//@x:rank": ["1 "],
        "/patient/x:note": ["one\ntwo"],
        "count(//given)": ["2"],
        "/patient/address": [],
    },
    editable=["/patient/@id", "//@x:rank", "//family", "//given[2]", "/*/x:note", "/patient/empty"],
    settable=st.text(st.sampled_from("<>&;#'\"]![-?/ \r\n\té€") | XML_CHARACTERS, max_size=20),
    creatable={
        "/patient/@id": "8",
        "/patient/name/given[2]": "Robin",
        "/patient/telecom[@use='home']/@value": "555",
    },
    malformed_paths=["", "/a/", "//", "/a[", "/a[0]", "/a[@b='c]", "/a b", "size(/a)", "$a", "1/a"],
    unparseable=[b"SECRET", b"<SECRET>", b"<a></SECRET>", b"<a>&SECRET;</a>", b"<SECRET:a/>"],
    batch=b'<all xmlns="urn:a" xmlns:x="urn:x"><head><one/></head><!-- <one> -->\n'
    b'<one x:id="a>"><one/></one><one x:id="b"><![CDATA[</one>]]></one><one x:id="c"/></all>',
    batch_values=("/one/@x:id", ["a>", "b", "c"]),
    batch_options={"splitBy": "one"},
)
