import csv
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gte.core.errors import UserError
from gte.corpus.vectors import read_vocabulary
from gte.readers.tables import read_table
from gte.tagging.tags import MANUAL, read_tags

COLUMNS = {"pair_id": ("pair_id",), "text": ("text",)}
TEXTS = st.text("ab é'\",;|\n=#", min_size=1).map(str.strip).filter(bool)


@given(
    st.lists(TEXTS, min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "My results\n\n"]),
)
def test_any_way_of_saving_a_table_gives_its_cells(
    tmp_path, texts, delimiter, encoding, end, title
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end)
    writer.writerows([["Pair ID", "TEXT"], *enumerate(texts), []])
    (tmp_path / "table").write_bytes((title + text.getvalue()).encode(encoding))
    assert read_table(tmp_path / "table", COLUMNS).cells["text"].tolist() == texts


@given(
    st.binary(max_size=60), st.sampled_from([b"", b"pair_id,text\n", b"{", b"PAR1", b"\x1f\x8b"])
)
def test_damaged_input_is_read_or_refused_and_never_crashes(tmp_path, noise, start):
    (tmp_path / "table").write_bytes(start + noise)
    try:
        found = str(read_table(tmp_path / "table", COLUMNS).path)
    except UserError as error:
        found = str(error)
    assert found.startswith(str(tmp_path / "table"))


@pytest.mark.parametrize("header", ["", "3 2\n"])
def test_vectors_are_read_from_a_zip_with_spaces_in_words(tmp_path, header):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.txt", header + "dog 1 2\n. . . 3 4\n. 5 -6e-1 \n")
    vocabulary = read_vocabulary(tmp_path / "glove.zip", {"Dog", "."}, "")
    assert vocabulary.words == ["dog", "."]
    assert vocabulary.vectors.flatten().tolist() == pytest.approx([1, 2, 5, -0.6])


@pytest.mark.parametrize("text", ["a 1 2\ndog 1\n", "a 1 2\ndog 1 x\n", "a 1 2\ndog nan 1\n"])
def test_a_damaged_vector_is_named_by_line(tmp_path, text):
    (tmp_path / "glove.txt").write_text(text)
    with pytest.raises(UserError, match="line 2"):
        read_vocabulary(tmp_path / "glove.txt", {"dog"}, "")


@pytest.mark.parametrize(
    "cell",
    [
        "Entity,World_knowledge",
        "entity; world knowledge,",
        "ENTITY World_Knowledge",
        "['Entity', 'World-knowledge']",
    ],
)
def test_tags_are_read_however_they_are_typed(tmp_path, cell):
    (tmp_path / "tags").write_text(f"pairID\ttags\na\t{cell}\nb\n")
    tags = read_tags(tmp_path / "tags", MANUAL, {"a", "b", "c"})
    assert tags.of_pair == {"a": ["Entity", "World_knowledge"], "b": []}


def test_tags_on_unknown_pairs_are_refused(tmp_path):
    (tmp_path / "tags").write_text("pairID\ttags\na\tVerb\nz\tVerb\n")
    with pytest.raises(UserError, match="line 3: 1 tagged pairs are not in the dataset: z"):
        read_tags(tmp_path / "tags", MANUAL, {"a"})
