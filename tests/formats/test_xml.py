import itertools
import pickle
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from quayline.errors import LimitError, NodeError, ParseError, PathError, QuaylineError
from quayline.formats.xml import Xml
from quayline.limits import Limits
from tests.formats.cases.xml import CASE
from tests.support.formats import configured
from tests.support.shared import corpus

XML = Xml()
PLAIN = "<a k='1'><b k='2'>3<c>4</c></b><!--5--><b><div>6</div><c/></b>7<?p 8?><or>9</or></a>"


def places(element, path):
    yield path, element
    for position, child in enumerate(element, 1):
        yield from places(child, f"{path}/*[{position}]")


def split(text, path, size=1 << 20):
    data = text.encode()
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    return [member.decode() for member in configured("xml", {"splitBy": path}).split(chunks)]


@pytest.mark.parametrize("path", corpus("xml"))
def test_public_files_have_the_values_that_expat_reads_and_stay_unchanged(path):
    data = path.read_bytes()
    message = XML.parse(data)
    found = list(places(ElementTree.fromstring(data), "/*"))
    assert message.to_bytes() == data
    for node_path, element in found:
        assert message.get_value(node_path) == "".join(element.itertext())
        assert message.get_all_values(f"{node_path}/@*") == list(element.attrib.values())
        for each in (
            node_path,
            *(f"{node_path}/@{key}" for key in element.attrib if "}" not in key),
        ):
            message.set_node(each, message.get_node(each))
    assert len(found) > 50
    assert message.to_bytes() == data
    titles = ["".join(one.itertext()) for _, one in found if one.tag == "{urn:hl7-org:v3}title"]
    assert message.get_all_values("/ClinicalDocument//title") == titles


@pytest.mark.parametrize(
    "path",
    [
        *("/a/b/c", "/a/b[2]/*[1]", "/a/*/@k", "/a/text()", "/a[2]", "//b[last()]/div", "//@*"),
        *("/a/or", "//*[div div 2 = 3]", "//b[c * 2=8]/@k", "//*[or or c]", "/a/b[.//c][ 1 ]"),
        *("(//c | //div)[2]", "//c/ancestor::b/attribute::k", "//c/../following-sibling :: *"),
        *("//*//c", "/a//b//text()", "//node()//*[1]", "//@k//c", "//*//@k", "//b//c/..", "/.//c"),
        *("//comment()", "//processing-instruction('p')", "/a/node()", "//b[/a/@k = 1]"),
        *("//*[not(self::b) and position() mod 2 = 1]", "//b[@k > -1][name() != 'a/b']"),
    ],
)
@pytest.mark.parametrize("namespaces", ["", "xmlns='urn:a' "])
def test_a_path_selects_what_libxml2_selects_where_there_is_no_namespace(path, namespaces):
    found = etree.fromstring(PLAIN).xpath(path)
    expected = [
        each
        if isinstance(each, str)
        else each.text
        if callable(each.tag)
        else each.xpath("string()")
        for each in found
    ]
    text = PLAIN.replace("<a ", f"<a {namespaces}").replace("<b>", "<b xmlns=''>")
    assert XML.parse_text(text).get_all_values(path) == expected


def test_an_expression_gives_one_value_and_starts_from_the_document():
    message = XML.parse_text(PLAIN)
    paths = ["1 div 4", "boolean(a/b)", "concat(a/@k, '<')", "count(b)", "count(/)", "a/b[c]/@k"]
    assert [message.get_value(path) for path in paths] == ["0.25", "true", "1<", "0", "1", "2"]


def test_default_namespaces_and_prefixes_are_those_of_the_whole_document():
    body = '<s:Body><get xmlns="urn:g"><id>7</id></get></s:Body>'
    text = f'<s:Envelope xmlns:s="urn:s">{body}</s:Envelope>'
    assert XML.parse_text(text).get_all_values("/s:Envelope/s:*/get/id") == ["7"]
    assert XML.parse_text(text).get_all_values("//Body") == []
    with pytest.raises(NodeError, match=r"formatOptions\.namespaces"):
        XML.parse_text(text).get_value("/soap:Envelope")
    message = configured("xml", {"namespaces": {"e": "urn:s", "n": "urn:n"}}).parse_text(text)
    message.set_value("/e:Envelope/e:Header/n:to", "x")
    added = '<s:Header><n:to xmlns:n="urn:n">x</n:to></s:Header>'
    assert message.to_text() == text.replace("</s:Envelope>", f"{added}</s:Envelope>")


@pytest.mark.parametrize(
    ("path", "column"),
    [("/a/", 4), ("/a[b", 5), ("/a/nope::b", 4), ("/a[contains(b)]", 4), ("count(1)", 7)],
)
def test_a_path_error_points_at_the_fault(path, column):
    with pytest.raises(PathError, match=f"^column {column}:"):
        XML.check_path(path)


def test_an_edit_leaves_every_other_byte_alone():
    text = (
        "<?xml version = '1.0' standalone='yes' ?>\r\n"
        '<!DOCTYPE a [<!ENTITY e "]>&#233;"><!-- it\'s ] -->]>\r\n<?style a="<b>"?>'
        "<a\r\n  z = 'a>b' y=\"&e;&#xA;\"\t>&e;<b></b ><b /><![CDATA[<c>]]>\r\n"
        '<!-- <c> --><p:c xmlns:p="urn:p" p:k="%s" k="1">%s</p:c></a\n>\r\n<!--end-->'
    )
    message = XML.parse_text(text % ("", "&e;"))
    assert message.get_all_values("//comment()") == [" <c> ", "end"]
    assert message.get_value("/a/p:c") == "]>é"
    message.set_value("/a/p:c/@p:k", "'\"\n")
    message.set_node("/a/p:c", "&e;&e;")
    assert message.to_text() == text % ("'&quot;&#10;", "&e;&e;")


TARGETS = st.sampled_from(
    [
        *("/*/name", "/*/name/given[2]", "/*/name/given[3]/@n", "/*/*[2]", "//x:note", "/*", "//*"),
        *("//text()", "/*/text()", "//node()[3]", "//comment()", "//@*", "/*/@x:new", "/*/empty/a"),
        *(
            "/*/b[2]",
            "/*/b",
            "/*/@xmlns:y",
            "/*/open/@xmlns",
            "/*/b[@k='1'][2]/c",
            "/*/open/text()",
        ),
    ]
)
NODES = st.sampled_from(
    [
        *("", "]", "]]", ">", "\r", "\n", "a&b", "<b/>", "]<b k='1'>x</b>\r", "<!--c--><b/><b/>>"),
        *("<given>x</given>", "<x:b/>", "<![CDATA[]]>", "urn:y", "</name><name>", "<b", "<?p?>"),
        *("<b xmlns=''/>", "<y:b xmlns:y='urn:example:people' y:k='1'><y:b/></y:b>"),
    ]
)
EDITS = st.sampled_from(
    [
        lambda message, path, node: message.set_node(path, node),
        lambda message, path, node: message.set_value(path, node),
        lambda message, path, node: message.add_child(path, node),
        lambda message, path, node: message.insert(path, node, after=False),
        lambda message, path, node: message.insert(path, node, after=True),
        lambda message, path, _: message.remove(path, every=False),
        lambda message, path, _: message.remove(path, every=True),
    ]
)


@given(edits=st.lists(st.tuples(EDITS, TARGETS, NODES), max_size=12))
def test_after_any_edits_the_message_reads_as_its_text_does(edits):
    message = XML.parse(CASE.message)
    for edit, path, node in edits:
        before = message.to_text()
        try:
            edit(message, path, node)
        except NodeError:
            assert message.to_text() == before
    again = XML.parse(message.to_bytes())
    for path in ("/*/*", "/*/*/*[2]", "/*/text()", "//@*", "/*//node()", "name(/*/*[last()])"):
        assert message.get_all_values(path) == again.get_all_values(path)
        assert message.get_all_nodes(path) == again.get_all_nodes(path)
    assert message.get_value("/*") == "".join(ElementTree.fromstring(again.to_bytes()).itertext())


def test_texts_that_a_removal_joins_read_as_they_did():
    message = XML.parse_text("<a>]<b/>]<b/>>\r<b/>\n</a>")
    message.remove("/a/b", every=True)
    assert ElementTree.fromstring(message.to_bytes()).text == "]]>\n\n"
    assert message.get_all_values("/a/text()") == ["]]>\n\n"]


@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("<a />", "/a/b[2]/c", "<a ><b/><b><c>x</c></b></a>"),
        ("<a\n/>", "/a/@k", '<a k="x"\n/>'),
        ("<a><b/> <c/></a>", "a/b[2]", "<a><b/><b>x</b> <c/></a>"),
        ("<a><b/><c/></a>", "//*[last()]/c/d/text()", "<a><b/><c><d>x</d></c></a>"),
        ("<a/>", "/a/b[s/@v='&']/t", '<a><b><s v="&amp;"/><t>x</t></b></a>'),
        ("<a><b k='1'/></a>", "/a/b[@k=1][2]", "<a><b k='1'/><b k=\"1\">x</b></a>"),
        ("<a/>", "/a/@xml:lang", '<a xml:lang="x"/>'),
        ("<a><b/></a>", "/a/@xmlns", '<a xmlns="x"><b/></a>'),
        ("<message/>", "/a/b", "<a><b>x</b></a>"),
    ],
)
def test_setting_creates_what_is_missing(text, path, expected):
    message = XML.parse_text(text)
    message.set_value(path, "x")
    assert message.to_text() == expected


def test_one_message_can_be_the_child_of_another():
    message = XML.create()
    message.add_child("/", "", "batch")
    message.add_child("/batch/items", '<?xml version="1.0"?>\n<items/>\n')
    assert message.get_node("/*") == "<batch><items><items/></items></batch>"


@pytest.mark.parametrize(
    "edit",
    [
        lambda message: message.set_value("/", "x"),
        lambda message: message.set_value("/a/b", "SECRET\x00"),
        lambda message: message.set_value("/other/b", "x"),
        lambda message: message.set_value("//missing", "x"),
        lambda message: message.set_value("/a/new[. > 1]", "x"),
        lambda message: message.set_value("/a/b[5000]", "x"),
        lambda message: message.set_value("count(/a)", "x"),
        lambda message: message.set_value("//comment()", "--><SECRET/><!--"),
        lambda message: message.set_node("/a/b", "</b><SECRET/><b>"),
        lambda message: message.set_node("/a/new", "</new><SECRET/><new>"),
        lambda message: message.set_node("/a/b", "<SECRET:c/>"),
        lambda message: message.add_child("/a", "</n><n>", "n"),
        lambda message: message.add_child("/a", "x", "n SECRET='1'"),
        lambda message: message.add_child("/a/@k", "x"),
        lambda message: message.insert("/a", "<SECRET/>", after=True),
        lambda message: message.insert("/a/missing", "<b/>", after=True),
        lambda message: message.remove("//*", every=True),
    ],
)
def test_an_edit_that_cannot_be_done_changes_nothing(edit):
    message = XML.parse_text(PLAIN)
    with pytest.raises(NodeError) as caught:
        edit(message)
    assert "SECRET" not in str(caught.value)
    assert message.to_text() == PLAIN


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("", "line 1, column 1", "no element"),
        ("\r\n\r\n<?xml version='1.0'?>\r\n<a>é & b</a>", "line 4, column 7", "write & as"),
        ("<a>\r<b>", "line 2, column 4", "ends too soon"),
        ("<a>\n&nbsp;</a>", "line 2, column 7", "not defined"),
        ("<a/>\n<a/>", "line 2, column 1", "follows the root"),
        ("\n<!DOCTYPE a [<!ENTITY e '&#60;b/>'>]><a>&e;</a>", "line 2, column 1", "holds markup"),
    ],
)
def test_a_parse_error_gives_the_line_and_column(text, place, cause):
    with pytest.raises(ParseError, match=cause) as caught:
        XML.parse(text.encode())
    assert caught.value.place == place


@pytest.mark.parametrize(
    "text",
    [
        '<!DOCTYPE a [<!ENTITY e SYSTEM "{text}">]><a>&e;</a>',
        '<!DOCTYPE a SYSTEM "{dtd}"><a>&e;</a>',
        '<!DOCTYPE a SYSTEM "{dtd}"><a k="&e;"><warning xmlns="relative"/></a>',
        '<!DOCTYPE a [<!ENTITY % p SYSTEM "{dtd}">%p;]><a>&e;</a>',
    ],
)
def test_nothing_outside_the_document_is_loaded_or_silently_left_out(text, tmp_path):
    (tmp_path / "text").write_text("outside")
    (tmp_path / "dtd").write_text('<!ENTITY e "outside">')
    with pytest.raises(ParseError, match="never loaded"):
        XML.parse_text(text.format(text=tmp_path / "text", dtd=tmp_path / "dtd"))


def test_a_document_may_name_a_dtd_that_it_does_not_need(tmp_path):
    (tmp_path / "dtd").write_text("not a DTD")
    assert XML.parse_text(f'<!DOCTYPE a SYSTEM "{tmp_path}/dtd"><a>1</a>').get_value("/a") == "1"


@pytest.mark.parametrize("use", ["<a>%s</a>", "<a k='%s'/>"])
def test_entity_bombs_are_refused(use):
    levels = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    for entities, references in (
        (f'<!ENTITY e0 "ha">{levels}', "&e11;"),
        (f'<!ENTITY e "{"x" * 50_000}">', "&e;" * 50_000),
        ('<!ENTITY e "&e;">', "&e;"),
    ):
        with pytest.raises(LimitError, match="entities expand"):
            XML.parse_text(f"<!DOCTYPE a [{entities}]>{use % references}")


@pytest.mark.parametrize("nesting", [1, 256, 2000])
def test_nesting_is_allowed_up_to_the_limit_and_no_further(nesting):
    reader = Xml(limits=Limits(nesting=nesting))
    text, path = "<a>" * nesting + "%s" + "</a>" * nesting, "/a" * nesting
    message = reader.parse_text(text % "<!--<b>-->")
    message.set_value(path, "x")
    assert message.to_text() == text % "x"
    with pytest.raises(LimitError, match=r"limits\.nesting"):
        message.add_child(path, "<b/>")
    for deeper in (text % "<b/>", "<a>" * 1_000_000):
        with pytest.raises(LimitError, match=f"line 1, column {3 * nesting + 1}:"):
            reader.parse_text(deeper)


def test_a_document_of_the_largest_size_is_read():
    size = Limits().message_bytes - 7
    assert len(XML.parse(b"<a>%b</a>" % (b"x" * size)).get_value("/a")) == size


@pytest.mark.parametrize(
    "wrapping", [b"\xef\xbb\xbf%b", b"\xef\xbb\xbf\r\n \r\n%b", b"\x0b%b\x1c\r", b"%b\x1a"]
)
def test_marks_and_blank_lines_round_a_document_are_dropped(wrapping):
    assert XML.parse(wrapping % CASE.message).to_bytes() == CASE.message


@pytest.mark.parametrize(
    ("mark", "label", "encoding"),
    [
        ("", "ISO-8859-1", "latin-1"),
        ("", "Windows-1252", "cp1252"),
        ("", "utf-16", "utf-8"),
        ("", "rot13", "utf-8"),
        ("", "US-ASCII", "utf-8"),
        ("\ufeff", "UTF-16", "utf-16-le"),
        ("\ufeff", "UTF-16", "utf-16-be"),
        ("\ufeff", "ISO-8859-1", "utf-8"),
    ],
)
def test_a_document_is_read_split_and_written_in_its_own_character_set(mark, label, encoding):
    text = f'{mark}<?xml version="1.0" encoding="{label}"?>\n<a k="%s">é</a>'
    message = XML.parse((text % "1").encode(encoding))
    message.set_value("/a/@k", "2")
    assert message.get_value("/a") == "é"
    assert pickle.loads(pickle.dumps(message)).to_bytes() == (text % "2").encode(encoding)
    members = configured("xml", {"splitBy": "/a"}).split([message.to_bytes()])
    assert list(members) == [message.to_bytes()]


@pytest.mark.parametrize(
    "start", ["", "<?xml version='1.0'?>", "<?xml version='1.0' encoding='x'?>"]
)
@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "utf-8", "utf-16"])
def test_another_reader_understands_a_document_sent_in_another_set(start, encoding):
    data = XML.parse_text(f"{start}<a>é</a>").to_bytes(encoding)
    assert data.decode(encoding).endswith("<a>é</a>")
    assert ElementTree.fromstring(data).text == "é"


def test_a_document_that_says_it_is_ascii_stays_so():
    message = XML.parse(b'<?xml version="1.0" encoding="US-ASCII"?><a/>')
    message.set_value("/a", "é")
    assert message.to_bytes().endswith(b"<a>&#233;</a>")


def test_bytes_that_do_not_decode_pass_through_but_cannot_be_read():
    message = XML.parse(b'<a k="\xe9"><b>Ren\xe9e</b><c/></a>')
    message.set_value("/a/c", "é")
    assert message.to_bytes() == b'<a k="\xe9"><b>Ren\xe9e</b><c>\xc3\xa9</c></a>'
    for read, path in itertools.product((message.get_value, message.get_node), ("//b", "/a/@k")):
        with pytest.raises(NodeError, match=r"formatOptions\.encoding"):
            read(path)


@given(values=st.tuples(CASE.settable, CASE.settable))
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<a k='>'><!--<![CDATA[-->", "</a>"),
        ("<a><![CDATA[", "]]></a>"),
        ("<a j='\"' k=\"", '"/>'),
        ("<a k='", "'/>"),
    ],
)
def test_values_side_by_side_in_a_template_never_become_structure(before, after, values):
    root = ElementTree.fromstring(before + "".join(XML.escape(v, before) for v in values) + after)
    assert (root.get("k") if "/>" in after else root.text or "") == "".join(values)
    assert len(root) == 0


@given(values=st.lists(st.text("]->", max_size=3), max_size=4))
def test_values_cannot_end_a_comment_or_cdata_between_them(values):
    comment = "".join(XML.escape(value, "<a><!--") for value in values)
    cdata = "".join(XML.escape(value, "<a><![CDATA[") for value in values)
    root = ElementTree.fromstring(f"<a><!--{comment}--><![CDATA[{cdata}]]></a>")
    assert (root.text or "") == "".join(values)


@pytest.mark.parametrize("before", ["<", "<a ", "<a k=", "<a k='1'", "<a></", "<!DOCTYPE a '"])
def test_a_tag_cannot_stand_for_markup(before):
    with pytest.raises(NodeError, match="raw"):
        XML.escape("b", before)


@pytest.mark.parametrize("size", [1, 1 << 20])
def test_each_member_has_the_declaration_entities_and_namespaces_of_its_batch(size):
    prolog = "<?xml version='1.0'?>\n<!DOCTYPE a [<!ENTITY e '>'>]>\n"
    items = "<p:c>&e;</p:c><cc/><c xmlns=''/>"
    batch = f"<a xmlns='urn:a' xmlns:p='urn:p'><b xmlns:p='urn:q'>{items}</b></a>"
    assert split(f"\ufeff\r\n{prolog}{batch}", "/a/b/c", size) == [
        f"{prolog}<p:c xmlns='urn:a' xmlns:p='urn:q'>&e;</p:c>",
        f"{prolog}<c xmlns='' xmlns:p='urn:q'/>",
    ]


@pytest.mark.parametrize("text", ["<a><c/></a>", "<other><b/></other>", "not XML", "<a><b>", ""])
def test_a_document_with_no_member_comes_back_whole(text):
    assert split(text, "/a/b") == [text]


def test_a_fault_inside_one_member_spares_the_others():
    assert split("<a><b>1 & <i></b><b/></a>", "b") == ["<b>1 & <i></b>", "<b/>"]


@pytest.mark.parametrize("end", ["", "<b>", "<b", "</c>", "</a>text", "</a><other><b/></other>"])
def test_a_batch_that_breaks_off_is_an_error(end):
    with pytest.raises(ParseError, match="line 2, column"):
        split(f"<a><b/>\n{end}", "/a/b")


def test_an_endless_batch_streams_under_a_small_limit():
    splitter = configured("xml", {"splitBy": "b"}, Limits(message_bytes=1024))
    members = splitter.split(itertools.chain([b"<a>"], itertools.repeat(b"<b>1</b><c/>\n")))
    assert set(itertools.islice(members, 2000)) == {b"<b>1</b>"}


@pytest.mark.parametrize("options", [{"splitBy": "//a"}, {"namespaces": {"p": 'urn:"'}}])
def test_wrong_options_are_refused(options):
    with pytest.raises(QuaylineError, match="write"):
        configured("xml", options)


class TestNamespacesThatAreNoUris:
    LOOSE = 'xmlns="urn:a" xmlns:schemaLocation="urn:a ..\\CDA.xsd"'

    def test_they_are_read_and_edited_as_expat_reads_them(self):
        data = f'<a {self.LOOSE}><b>1</b><b xmlns="urn:é c">2</b><c:b xmlns:c="c">3</c:b></a>'
        message = XML.parse(data.encode())
        assert message.get_all_values("//b") == ["1", "2"]
        message.set_value("/a/d", "4")
        assert message.to_bytes() == data.replace("</a>", "<d>4</d></a>").encode()
        assert ElementTree.fromstring(message.to_bytes()).findtext("{urn:a}d") == "4"

    @pytest.mark.parametrize("fault", ["<b>", "<x:b/>", "&nbsp;", "</a><a>", "<b xmlns='a\"} b'/>"])
    @pytest.mark.parametrize("repeats", [0, 150])
    def test_they_hide_no_other_fault(self, fault, repeats):
        with pytest.raises(ParseError):
            XML.parse(f"<a {self.LOOSE}>{f'<b {self.LOOSE}/>' * repeats}{fault}</a>".encode())
