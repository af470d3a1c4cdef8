import pytest

from riskexact.core.files import decoded, decoded_pieces

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
TEXTS = [
    "défense;3\xa0655\r\n",
    "Würfe,Größe\n1,2\n",
    "a_lost;count\n0;3\xa0655\n1;3\xa0398\n2;2\xa0947\n",
    "“Risk” \u2013 €5\nx\n",
]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_short_files_in_each_encoding(encoding):
    for text in (*TEXTS, *(f"{text} " for text in TEXTS)):  # an even length could be UTF-16
        assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_first_accent_may_come_late_and_at_the_end_of_a_piece(encoding):
    for padding in range(4):
        text = "0,2\n" * 63 + "x" * padding + "é€,1\n" * 200
        content = text.encode(encoding)
        assert "".join(decoded_pieces(content[start : start + 256] for start in range(0, len(content), 256))) == text


@pytest.mark.parametrize("encoding", ["shift_jis", "gbk", "cp1251"])
def test_a_title_in_another_encoding_leaves_the_table_readable(encoding):
    table = "\nattacker_loses,defender_loses\n0,2\n1,1\n"
    title = "Ѓ Риск" if encoding == "cp1251" else "「日本」、結果。"
    for padding in ("", " "):
        assert decoded((title + padding + table).encode(encoding)).endswith(table)
