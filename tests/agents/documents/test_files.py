import pytest

from agents.documents import MAX_FILE_BYTES, read_file
from agents.errors import Invalid, TooLarge

WESTERN = "The café’s price is €5.\nIt opens at 9.\n"
CHINESE = "星辰笔记本的电池续航为9小时。\n价格是8999元。\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            (WESTERN, encoding)
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")
        ),
        *((CHINESE, encoding) for encoding in ("utf-8", "utf-16", "gb18030")),
    ],
)
def test_text_reads_the_same_however_it_was_saved(text, encoding):
    assert read_file("a.txt", text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"\x89PNG\r\n", "is an image"), (bytes(range(256)) * 3 + b"\x00", "is not text"), (b" \n", "is empty")],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(data, cause):
    with pytest.raises(Invalid, match=f"“report” {cause}"):
        read_file("report", data)


def test_a_file_over_the_limit_is_refused():
    with pytest.raises(TooLarge, match="10,000,001 bytes"):
        read_file("big.txt", b"a" * (MAX_FILE_BYTES + 1))
