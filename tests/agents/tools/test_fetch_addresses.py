"""Pure functions: nothing here can connect."""

import pytest

from agents.tools.fetch import TOOL
from agents.tools.fetch.addresses import is_public, may_reach

PUBLIC = "93.184.215.14"
NOT_PUBLIC = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 240.0.0.1 192.0.0.200
    198.18.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff0e::1 2001:db8::1 2001::1
    ::ffff:10.0.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b::224.0.0.1 64:ff9b:1::1
    2002:a00:1::
"""


def test_only_public_addresses_and_their_ipv6_forms_are_public():
    assert [each for each in NOT_PUBLIC.split() if is_public(each)] == []
    public = [PUBLIC, "2606:2800:220:1::1", f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}", "2002:5db8:d70e::"]
    assert [each for each in public if not is_public(each)] == []


@pytest.mark.parametrize(
    ("listed", "allowed"),
    [
        ([], False),
        (["Wiki.Test."], True),
        (["10.1.2.3"], True),
        (["not a host", "10.1.0.0/16"], True),
        (["10.2.0.0/16", "fc00::/7", "test", "iki.test", ""], False),
    ],
)
def test_one_private_address_refuses_a_name_unless_an_admin_listed_it(listed, allowed):
    assert may_reach("wiki.test", [PUBLIC, "10.1.2.3"], listed) is allowed


@pytest.mark.parametrize(
    ("url", "stored"),
    [
        (" HTTPS://Docs.Test.:443/a/../b?q=é#top ", "https://docs.test/b?q=%C3%A9"),
        ("http://Bücher.test", "http://xn--bcher-kva.test/"),
        ("http://bücher。test。/", "http://xn--bcher-kva.test/"),
        ("http://2130706433:81", "http://127.0.0.1:81/"),
        ("http://0177.1/", "http://127.0.0.1/"),
        ("http://[0:0::1]/", "http://[::1]/"),
        ("http://[::ffff:7f00:1]/", "http://127.0.0.1/"),
    ],
)
def test_policy_sees_one_spelling_of_a_url(url, stored):
    assert TOOL.checked({"url": url}) == TOOL.checked({"url": stored}) == {"url": stored}


@pytest.mark.parametrize(
    "url",
    [
        "docs.test",
        "file:///tmp/a",
        "http://",
        "http://me:secret@docs.test/",
        "http://docs.test\\@other.test/",
        "http://docs%2etest/",
        "http://docs..test/",
        "http://docs.test:70000/",
        "http://docs.test/a\r\nb",
        "http://docs.test/\ud800",
        "http://1.2.3.4.5/",
        "http://[fe80::1%25eth0]/",
        "http://docs.test/" + "a" * 2000,
    ],
    ids=range(13),
)
def test_a_url_that_could_be_read_in_two_ways_is_refused(url):
    with pytest.raises(ValueError, match=r"^url: "):
        TOOL.checked({"url": url})
